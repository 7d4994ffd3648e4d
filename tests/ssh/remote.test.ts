import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { Proxy } from '../support/proxy.ts';
import { PASSWORD, SshWorld } from '../support/sshd.ts';
import { isRunning, waitFor } from '../support/stack.ts';
import { useScene } from '../web/scene.ts';

const world = new SshWorld();
const models = await mockModels();
const scene = useScene({ ...world.env, ...models.env });
afterAll(async () => {
  await world.close();
  models.close();
});

const call = (...args) => scene.owner.call(...args);
const exec = (session, command, more) => call('run.exec', { session, command, ...more });
const shellAt = (name) => execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();

async function profile(name, options, more) {
  const server = await world.server(options);
  await call('ssh.add', { name, host: 'box', workspace: 'ops', target: server.address, ...more });
  return server;
}

const START_UP = {
  bash: ['.bash_profile', "PS1='far$ '; own=yes"],
  zsh: ['.zshrc', "PS1='far$ '; own=yes"],
  fish: ['.config/fish/config.fish', "function fish_prompt; echo 'far$ '; end; set own yes; set fish_greeting"],
};

test.each(['bash', 'zsh', 'fish'])('%s on a server has exec, the timeline, # and pre-fill', async (name) => {
  const temporary = join(world.directory, `tmp-${name}`);
  const server = await profile(name, { shell: shellAt(name), config: [`SetEnv TMPDIR=${temporary} LANG=C.UTF-8`] });
  const [file, text] = START_UP[name];
  // Without the last, fish starts a long job that reads every manual page.
  for (const made of [temporary, '.config/fish', '.local/share/fish/generated_completions'])
    mkdirSync(made === temporary ? made : join(server.home, made), { recursive: true });
  writeFileSync(join(server.home, file), `${text}\n`);

  const { id: session, ...started } = await call('session.start', { ssh: name });
  expect(started).toMatchObject({ name, host: 'box', workspace: 'ops', ssh: { name, target: server.address } });
  expect(await exec(session, 'echo $own; cd .config')).toMatchObject({
    output: 'yes\n',
    cwd: `${server.home}/.config`,
  });
  const value = `hidden, 'é' \\x41 %s\t*\nnext`;
  const printed = await exec(session, 'printf %s "$V" | od -An -v -tx1; sh -c "exit 7"', {
    cwd: '~',
    env: { V: value, E: '' },
  });
  expect([printed.output.replace(/\s/g, ''), printed.exitCode]).toEqual([Buffer.from(value).toString('hex'), 7]);
  expect((await exec(session, `echo ${'x'.repeat(6000)} | wc -c`)).output.trim()).toBe('6001');
  await expect(exec(session, 'echo "open')).rejects.toMatchObject({ code: 'invalid_input' });

  // A shell's own listing is the one place with the secret, which the holder takes out of the stream.
  await exec(
    session,
    `${name === 'bash' ? 'declare -f' : 'functions'} __ptyline_format __ptyline_mark >listing; env >env`,
  );
  const [, secret] = /7770;([\da-f]{32});/.exec(readFileSync(join(server.home, '.config/listing'), 'utf8'));
  const visible = execFileSync('ps', ['axeww'], { encoding: 'utf8', maxBuffer: 2 ** 26 });
  for (const seen of [visible, readFileSync(join(server.home, '.config/env'), 'utf8'), await scene.output(session)])
    expect(seen.includes(secret) || seen.includes("hidden, '")).toBe(false);
  expect(readdirSync(temporary).filter((each) => each.includes('ptyline'))).toEqual([]);

  models.otherwise = 'Try this.\n\n```sh\necho suggested-$own\n```';
  await call('session.write', { session, data: '# what now?\r' });
  await scene.stack.shows(session, /far\$ echo suggested-\$own/);
  await call('session.write', { session, data: '\r' });
  await scene.stack.shows(session, 'suggested-yes');
  expect((await call('session.context', { session })).host).toBe(name);
  expect((await call('command.list', { session })).at(-1)).toMatchObject({ suggestedBy: { edited: false } });

  expect(await exec(session, 'exit 255')).toMatchObject({ status: 'done', exitCode: 255 });
  await call('session.wait', { session, exit: true });
  expect((await call('session.status', { session })).ssh.dropped).toBeUndefined();
});

test('anything else is a plain terminal that says so, and a forced command runs once', async () => {
  const [router, count] = [join(world.directory, 'router'), join(world.directory, 'count')];
  const cli = `case $2 in '') echo 'router>'; exec cat;; 'show version') echo v1;; load) cat;; *) echo "bad command \${2%% *}";; esac`;
  writeFileSync(router, `#!/bin/sh\n${cli}\n`, { mode: 0o755 });
  await profile('dash', { shell: '/bin/sh' });
  await profile('router', { shell: router, login: 'password' }, { password: PASSWORD });
  await profile('forced', { config: [`ForceCommand echo ran >>${count}; echo menu; head -n1`] });
  const started = await Promise.all(['dash', 'router', 'forced'].map((ssh) => call('session.start', { ssh })));
  expect(started.map(({ ssh }) => ssh.plain)).toEqual([
    'the shell there is sh, not bash, zsh or fish',
    'the server has no POSIX shell',
    'the server runs a program of its own',
  ]);
  for (const { id } of started) await scene.stack.shows(id, '[ptyline: a plain terminal');
  await expect(exec('dash', 'true')).rejects.toMatchObject({ code: 'no_shell' });
  await call('session.write', { session: 'dash', data: '\r~.\recho $((6 * 7))\r' });
  await scene.stack.shows('dash', /\b42$/m);
  await scene.stack.shows('router', 'router>');
  expect(await call('ssh.run', { profile: 'router', command: 'show version' })).toMatchObject({
    stdout: 'v1\n',
    exitCode: 0,
  });
  const unsupervised = await scene.stack.run(['ssh', 'run', 'router', 'load'], { input: 'config' });
  expect(unsupervised).toMatchObject({ code: 0, stdout: 'config' });
  await call('session.write', { session: 'forced', data: '\r' });
  await call('session.wait', { session: 'forced', exit: true });
  expect(readFileSync(count, 'utf8')).toBe('ran\n');

  await expect(call('session.start', { ssh: 'dash', name: 'astray', cwd: '/no/where' })).rejects.toMatchObject({
    code: 'cannot_execute',
    message: expect.stringContaining('/no/where'),
  });
  expect((await call('session.list', {})).map(({ name }) => name)).not.toContain('astray');
});

test('a password that the profile lacks is asked for in the terminal, and the integration follows', async () => {
  await profile('locked', { login: 'password' });
  const { id: session } = await call('session.start', { ssh: 'locked' });
  await scene.stack.shows(session, 'password:');
  await call('session.write', { session, data: `${PASSWORD}\r` });
  await waitFor('the shell', async () => (await call('session.status', { session })).shell);
  expect(await exec(session, 'echo in')).toMatchObject({ output: 'in\n' });
  expect(await scene.output(session)).not.toContain('battery');
});

describe('on one server', () => {
  let server;
  const read = (name) => (existsSync(join(server.home, name)) ? readFileSync(join(server.home, name), 'utf8') : '');
  beforeAll(async () => {
    server = await profile('db');
    writeFileSync(join(server.home, '.bash_profile'), "PS1='far$ '\n");
  });

  test('a session and a run outlast their host, and a drop says why and reconnects', async () => {
    const { stack } = scene;
    const terminal = stack.terminal(['new', 'work', '--ssh', 'db'], { cols: 140 });
    await terminal.shows('far$');
    const { runId } = await call('ssh.run', {
      profile: 'db',
      command: 'until [ -e go ]; do sleep 0.1; done; echo went',
      timeoutMs: 0,
    });
    await stack.host.kill();
    writeFileSync(join(server.home, 'go'), '');
    await stack.startHost();
    await stack.online();
    expect(await call('run.wait', { run: runId })).toMatchObject({ status: 'done', stdout: 'went\n' });
    await exec('work', 'mkdir deep; cd deep');

    const cutOff = [
      await exec('work', 'sleep 60', { timeoutMs: 0 }),
      await call('ssh.run', { profile: 'db', command: 'echo up >up; sleep 60', timeoutMs: 0 }),
    ];
    await waitFor('the run to begin', () => read('up'));
    server.cut();
    for (const { runId: run } of cutOff)
      expect(await call('run.wait', { run })).toMatchObject({
        status: 'lost',
        exitCode: null,
        reason: expect.stringContaining('cut'),
      });
    await terminal.shows('work is disconnected. ssh to db failed: the connection was cut');
    await terminal.shows('Reconnect?');
    terminal.type('y\r');
    await waitFor('a new session', async () =>
      (await call('session.list', {})).some(({ name, views, alive }) => name === 'work' && alive && views.length > 0),
    );
    terminal.type('echo "in $PWD"\r');
    await terminal.shows(`in ${server.home}/deep`);
    await terminal.close();
  });

  test('the web app starts one, and reconnects it', async () => {
    const tab = await scene.ownerAt('/');
    const { page } = tab;
    await page.getByRole('button', { name: 'New session' }).first().click();
    await page.getByLabel('Workspace').selectOption({ label: 'ops' });
    await page.getByRole('dialog').getByLabel('Host').selectOption({ label: 'db' });
    await page.getByRole('button', { name: 'Start', exact: true }).click();
    await tab.shows('far$');
    await page.getByText('db via box').waitFor();
    server.cut();
    await page.getByRole('alert').getByText('the connection was cut').waitFor();
    await page.getByRole('button', { name: 'Reconnect' }).click();
    await tab.hasStatus('Connection', 'live');
  });

  test('ssh run gives exact streams and the true exit code, once, over one connection', async () => {
    const { stack } = scene;
    // Text, since random bytes are slow to record.
    const bytes = Buffer.from(randomBytes(270_000).toString('hex'));
    writeFileSync(join(server.home, 'bytes'), bytes);
    const piped = Buffer.alloc(20_000, Buffer.from(Array.from({ length: 257 }, (_, at) => at % 256)));
    const ran = await stack.run(['ssh', 'run', 'db', 'cat bytes -; printf "é\\r\\n" >&2; exit 255'], { input: piped });
    expect([ran.code, ran.stderr, ran.bytes.equals(Buffer.concat([bytes, piped]))]).toEqual([255, 'é\r\n', true]);
    expect(await stack.error(['ssh', 'run', 'db', 'du', '-s', '/var'])).toMatchObject({ exit: 2 });

    const { logins } = server;
    const input = { profile: 'db', command: 'echo once >>counted; echo recorded-output' };
    const [first, second] = await Promise.all([1, 2].map(() => call('ssh.run', input, { key: 'once' })));
    expect([second.runId, second.stdout, read('counted'), server.logins]).toEqual([
      first.runId,
      'recorded-output\n',
      'once\n',
      logins,
    ]);
    for (const other of [{ command: 'true' }, { stdin: 'more' }])
      await expect(call('ssh.run', { ...input, ...other }, { key: 'once' })).rejects.toMatchObject({
        code: 'conflict',
      });
    expect((await call('command.history', {})).commands.at(-1)).toMatchObject({ command: input.command, exitCode: 0 });
    expect(await stack.ok(['export', first.sessionId, '--format', 'text'])).toContain('recorded-output');
    expect((await call('session.list', {})).filter(({ ssh }) => ssh?.run)).toEqual([]);

    const words = ['sh', '-c', `trap '' INT; echo $$ >pid; echo "$0"; exec sleep 60`, `it's $(x)`];
    const waiting = await stack.run(['ssh', 'run', 'db', '--timeout', '0', '--', ...words]);
    const [run] = /r_\w+/.exec(waiting.stderr);
    const pid = Number(await waitFor('the command to begin', () => read('pid')));
    expect([waiting.code, await call('run.cancel', { run })]).toMatchObject([124, { status: 'cancelled' }]);
    expect([isRunning(pid), (await call('run.wait', { run, since: 0 })).stdout]).toEqual([false, `it's $(x)\n`]);
  });

  test('ssh run streams stdin, once, and never ends it early', async () => {
    const { stack } = scene;
    const operator = await stack.user('feeder', 'operator');
    const proxy = await Proxy.to(stack.url, stack);
    const env = { ...operator.env, PTYLINE_URL: proxy.url };
    const open = (...args) => stack.spawn(['ssh', 'run', 'db', ...args], { input: null, env });
    const silent = open('exit 3');
    expect(await silent.done).toBe(3);

    const bytes = randomBytes(6 * 2 ** 20);
    const hashing = open('--json', 'head -c 1 >began; until [ -e on ]; do sleep 0.1; done; sha256sum');
    hashing.child.stdin.write('!');
    await waitFor('the first byte', () => read('began'));
    proxy.stall();
    hashing.child.stdin.end(bytes);
    await waitFor('a piece to be on its way', () => proxy.heldFromClients > 10_000);
    proxy.cut();
    proxy.resume();
    writeFileSync(join(server.home, 'on'), '');
    expect([await hashing.done, JSON.parse(hashing.stdout).stdout]).toEqual([
      0,
      `${createHash('sha256').update(bytes).digest('hex')}  -\n`,
    ]);

    // It outlives INT and TERM, so it would see an end of input that came with the cancel.
    const stubborn = (name) => `trap '' INT TERM; echo $$ >${name}.pid; cat >${name}; touch ${name}.whole`;
    const [timed, interrupted] = [open('--timeout', '1', stubborn('timed')), open(stubborn('interrupted'))];
    for (const { child } of [timed, interrupted]) child.stdin.write('part');
    await waitFor('a part to arrive', () => read('interrupted'));
    interrupted.child.kill('SIGINT');
    expect([await timed.done, await interrupted.done]).toEqual([125, 130]);
    for (const { stderr } of [timed, interrupted]) expect(stderr).toContain('was cancelled');

    const start = (command) => call('ssh.run', { profile: 'db', command, stdin: 'un', stdinOpen: true, timeoutMs: 0 });
    const { runId: run, sessionId } = await start('cat >joined');
    const piece = (offset, text, end) => ({ run, offset, data: btoa(text), end });
    await expect(operator.client.call('ssh.input', piece(2, 'x'))).rejects.toMatchObject({ code: 'forbidden' });
    await expect(call('ssh.input', piece(3, 'x'))).rejects.toMatchObject({ code: 'conflict' });
    for (const each of [piece(2, 'rec'), piece(2, 'rec'), piece(4, 'cordable', true)]) await call('ssh.input', each);
    expect([(await call('run.wait', { run })).exitCode, read('joined')]).toEqual([0, 'unrecordable']);
    expect(await stack.ok(['export', sessionId, '--format', 'text'])).not.toContain('cordable');

    const { runId: cut } = await start(stubborn('cut'));
    await waitFor('a part to arrive', () => read('cut'));
    server.cut();
    expect(await call('run.wait', { run: cut })).toMatchObject({ status: 'lost', exitCode: null });
    for (const name of ['timed', 'interrupted', 'cut']) {
      await waitFor('the command to end', () => !isRunning(Number(read(`${name}.pid`))));
      expect(existsSync(join(server.home, `${name}.whole`))).toBe(false);
    }
  });

  test('a profile for an IPv6 address is named as one', async () => {
    const named = async (target) => (await call('ssh.add', { host: 'box', target })).name;
    expect([await named('::1'), await named('2001:db8::')]).toEqual(['localhost', 'ipv6-2001-db8']);
  });

  test("an agent's approval shows the target, and holds for that target alone", async () => {
    const { token } = await call('agent.create', { name: 'asker', workspace: 'ops', policy: 'ask' });
    const agent = await scene.stack.client(token);
    const ask = (stdin) => agent.call('ssh.run', { profile: 'db', command: 'echo asked', stdin, timeoutMs: 0 });
    const { runId: run, approvalId: id, status } = await ask();
    const where = `db (${server.address}):~`;
    const shown = { id, cwd: where, server: `db (${server.address})` };
    expect([status, await call('approval.list', {})]).toMatchObject(['awaiting_approval', [shown]]);
    const waited = agent.call('run.wait', { run });
    await call('approval.approve', { id, remember: true });
    expect(await waited).toMatchObject({ status: 'done', stdout: 'asked\n', actor: { name: 'asker' } });
    expect((await ask()).status).not.toBe('awaiting_approval');
    await expect(ask('unseen')).rejects.toMatchObject({ code: 'forbidden' });
    const env = { PTYLINE_URL: scene.stack.url, PTYLINE_TOKEN: token };
    const fed = () => scene.stack.run(['ssh', 'run', 'db', 'cat'], { env, input: 'unseen' });
    const refusal = { code: 125, stdout: '', stderr: expect.stringContaining('would not see its stdin') };
    expect([await fed(), await call('approval.list', {})]).toMatchObject([refusal, []]);
    const silent = scene.stack.spawn(['ssh', 'run', 'db', 'cat'], { env, input: null });
    const pending = await waitFor('the request', async () => (await call('approval.list', {}))[0]);
    await call('approval.approve', { id: pending.id, remember: true });
    expect([await silent.done, await fed()]).toMatchObject([0, refusal]);

    await expect(agent.call('session.start', { ssh: 'db' })).rejects.toMatchObject({ code: 'awaiting_approval' });
    const [start] = await call('approval.list', {});
    expect(start.cwd).toBe(where);
    const other = await world.server();
    await call('ssh.edit', { profile: 'db', target: other.address });
    await expect(call('approval.approve', { id: start.id })).rejects.toMatchObject({ code: 'conflict' });
    const again = await ask();
    expect(again.status).toBe('awaiting_approval');
    expect(await agent.call('run.cancel', { run: again.runId })).toMatchObject({ status: 'cancelled' });
    expect(other.logins).toBe(0);

    await other.stop();
    const failed = await scene.stack.run(['ssh', 'run', 'db', 'true']);
    expect(failed).toMatchObject({ code: 125, stderr: expect.stringContaining('refused the connection') });
  });
});
