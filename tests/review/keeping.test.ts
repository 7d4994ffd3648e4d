import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Peer, PROTOCOL_VERSION, PtylineError } from '@ptyline/protocol';
import { pack } from '@ptyline/recording/making';
import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { openPglite } from '../../services/relay/src/store/pglite.ts';
import { readRecording } from '../support/recording.ts';
import { Machine, ROOT, Stack, waitFor } from '../support/stack.ts';
import { outcome, rest, Wire } from '../support/wire.ts';

const MiB = 1024 * 1024;

let stack, local;
beforeAll(async () => {
  const limits = { PTYLINE_RECORDING_QUOTA_MB: '1', PTYLINE_TAIL_MB: '2', PTYLINE_SPOOL_MB: '6' };
  stack = await Stack.start({ ...limits, PTYLINE_LOG_LEVEL: 'debug' });
  local = await stack.localClient();
});
afterAll(() => stack?.close());

const call = (method, input) => stack.owner.call(method, input);
const read = (recording) => readRecording(stack.owner, recording);
const status = (session) => call('session.status', { session });
const audit = (session, action) => call('audit.list', { session, action });
const spoolOf = (id) => join(stack.home, 'host/sessions', id);
const logsOf = (id) => readdirSync(spoolOf(id)).filter((name) => name.endsWith('.log'));
const filesWith = (directory, text) =>
  readdirSync(directory, { recursive: true })
    .map((name) => join(directory, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text));

/** A session that runs each line that it is given, and shows only what that prints. */
const RUNNER = ['sh', '-c', 'stty -echo -opost; echo ready; while read -r line; do eval "$line"; done'];
let marks = 0;

async function runner(name, workspace = 'ops') {
  const session = await stack.session(name, RUNNER, { workspace });
  await local.call('session.wait', { session: session.id, text: ['ready'] });
  return session;
}

/** Through the local socket, so that it works with the relay away. It waits for a title, which shows on no screen. */
async function run(session, line) {
  await local.insist('session.write', { session, data: `${line}; printf '\\033]2;${++marks}\\a'\n` });
  await waitFor('the line to run', async () => (await local.call('session.status', { session })).title === `${marks}`);
}
const shown = ({ text }) => text.replace(/\x1b\]2;\d+\x07/g, '');

async function workspace(name) {
  await call('workspace.create', { name });
  await call('workspace.allowHost', { workspace: name, host: 'box' });
}

async function restartHost(meanwhile, env) {
  await stack.host.kill();
  await meanwhile?.();
  stack.host = await stack.service(['host'], { env });
  await waitFor('the local socket', () => (local.retryNow(), local.state.status === 'online'));
}

test('a recording made while the relay and the host are killed in turn is the output, byte for byte', async () => {
  const program = `const { existsSync, appendFileSync, writeSync } = require('fs');
    for (let line = 0; !existsSync('enough'); line++) {
      const bytes = Buffer.concat([Buffer.from('\\x1b[3' + (line % 8) + 'm' + line + ' é€'), Buffer.of(0, 0xff, 0xc3, 13, 10)]);
      for (const part of [bytes.subarray(0, line % bytes.length), bytes.subarray(line % bytes.length)]) writeSync(1, part);
      appendFileSync('printed', bytes);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
    process.exit(7);`;
  const command = ['sh', '-c', 'stty -opost; exec "$0" -e "$1"', process.execPath, program];
  const { id } = await stack.session('steady', command, { cwd: stack.directory });
  const grows = async () => {
    await stack.online();
    const { outputBytes } = await local.call('session.status', { session: id });
    await waitFor(
      'more to be stored',
      async () => (await call('recording.describe', { recording: id })).outputBytes > outputBytes + 200,
    );
  };
  await grows();
  // Each dies while it is asked for an upload.
  call('recording.describe', { recording: id }).catch(() => {});
  await stack.relay.kill();
  await stack.startRelay();
  await grows();
  call('recording.describe', { recording: id }).catch(() => {});
  await restartHost(() =>
    waitFor('it to show as offline', async () => (await call('recording.list', {})).at(-1).state === 'offline'),
  );
  await grows();
  expect((await call('recording.list', {})).at(-1)).toMatchObject({ id, state: 'live' });
  writeFileSync(join(stack.directory, 'enough'), '');

  // Nobody asks for the end: the host brings it.
  const ended = await waitFor('the end', async () => (await audit(id, 'recording.end'))[0]);
  const recording = await read(id);
  expect(recording).toMatchObject({ state: 'ended', exitCode: 7, gaps: [] });
  expect(recording.bytes.equals(readFileSync(join(stack.directory, 'printed')))).toBe(true);
  expect(ended.details).toEqual({ chunks: expect.any(Number), sum: expect.stringMatching(/^[\da-f]{64}$/) });
  expect(await audit(id, 'recording.start')).toHaveLength(1);
});

test('a stopped session is listed and whole at once, and then leaves the spool', async () => {
  const { id } = await runner('brief');
  await run(id, 'seq 3');
  await call('session.stop', { session: id });
  expect((await call('recording.list', {})).at(-1)).toMatchObject({ id, state: 'ended', signal: 'SIGHUP' });
  expect(shown(await read('brief'))).toBe('ready\n1\n2\n3\n');
  expect(existsSync(spoolOf(id))).toBe(false);
});

test('a killed holder leaves a recording that is complete to the last byte logged', async () => {
  const { id, pid } = await runner('orphan');
  await run(id, 'echo last words');
  process.kill(Number(spawnSync('ps', ['-o', 'ppid=', '-p', String(pid)]).stdout), 'SIGKILL');
  await waitFor('it to be lost', async () => (await status(id)).state === 'lost');
  const recording = await read(id);
  expect(recording).toMatchObject({ state: 'ended', exitCode: null, signal: null, gaps: [] });
  expect(shown(recording)).toBe('ready\nlast words\n');
});

test('what a password prompt reads, also through a nested ssh, is in no database file, spool, log or recording', async () => {
  const file = (name) => join(stack.directory, name);
  for (const [key, passphrase] of [
    ['host_key', ''],
    ['user_key', 'made-up-phrase'],
  ])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', passphrase, '-f', file(key)]);
  const settings = [
    `HostKey ${file('host_key')}`,
    `AuthorizedKeysFile ${file('user_key.pub')}`,
    'StrictModes no',
    'UsePAM no',
  ];
  writeFileSync(file('sshd_config'), settings.join('\n'));
  // As root, Debian's sshd refuses to start without this directory.
  if (process.getuid() === 0 && process.platform === 'linux') mkdirSync('/run/sshd', { recursive: true });
  const sshd = execFileSync('sh', ['-c', 'PATH=$PATH:/usr/sbin; command -v sshd'], { encoding: 'utf8' }).trim();
  // The server speaks on a pipe, and listens on no port.
  const client = [
    `ProxyCommand ${sshd} -i -f ${file('sshd_config')}`,
    `IdentityFile ${file('user_key')}`,
    'IdentitiesOnly yes',
    'StrictHostKeyChecking no',
    'UserKnownHostsFile /dev/null',
  ];
  writeFileSync(file('ssh_config'), client.join('\n'));
  writeFileSync(file('ask'), 'read -s -p "$1: " word; echo "$1 has ${#word}"');

  const { id } = await stack.session('prompt');
  const command = `bash ${file('ask')} Near; ssh -F ${file('ssh_config')} -t localhost bash ${file('ask')} Far`;
  await call('run.start', { session: id, command });
  for (const [prompt, secret] of [
    [/^Near:/m, 'made-up-near'],
    [/^Enter passphrase/m, 'made-up-phrase'],
    [/^Far:/m, 'made-up-far'],
  ]) {
    await stack.shows(id, prompt);
    await call('session.write', { session: id, data: `${secret}\r` });
  }
  await stack.shows(id, 'Far has 11');
  const { text, keyframes } = await read(id);
  expect(text).toMatch(/Near has 12[^]*Far has 11/);
  expect(text + keyframes.join() + stack.relay.stderr + stack.host.stderr).not.toContain('made-up-');
  expect(filesWith(stack.home, 'made-up-')).toEqual([]);
  expect(filesWith(join(stack.home, 'host'), 'Far has 11')).not.toEqual([]);
});

test('a host keeps no log for a relay that takes no recordings, and says that nothing is recorded', async () => {
  const [machine, server] = [new Machine(), new WebSocketServer({ host: '127.0.0.1', port: 0 })];
  onTestFinished(() => machine.close().then(() => server.close()));
  await once(server, 'listening');
  const welcome = {
    protocol: PROTOCOL_VERSION,
    version: '0',
    actor: { id: 'h_old', name: 'old', kind: 'host' },
    relayId: 'r_old',
  };
  server.on(
    'connection',
    (socket) => new Peer(socket, { request: ({ method }) => (method === 'hello' ? welcome : {}), closed() {} }),
  );
  const url = `http://127.0.0.1:${server.address().port}`;
  mkdirSync(join(machine.home, 'host'));
  const enrolment = { url, relayId: 'r_old', hostId: 'h_old', name: 'old', ownerId: 'u_old', token: 'none' };
  writeFileSync(join(machine.home, 'host/enrolment.json'), JSON.stringify(enrolment));
  const host = await machine.service(['host']);
  await waitFor('the link', () => host.stderr.includes('online'));
  const client = await machine.localClient();
  const { id, recording } = await client.call('session.start', { command: RUNNER });
  await client.call('session.stop', { session: id });
  expect([recording, readdirSync(join(machine.home, 'host/sessions'))]).toEqual(['off', []]);
});

test('a paused stretch never reaches the relay, nor do the commands and steps that began in it', async () => {
  const { id } = await stack.session('private');
  const exec = (command) => call('run.exec', { session: id, command });
  const step = (phase, text) => local.call('session.step', { session: id, agent: 'bot', kind: 'tool', phase, text });
  await exec('echo before');
  await step('start', 'open-step');
  const terminal = stack.terminal(['attach', 'private']);
  await terminal.shows('private is being recorded.');
  terminal.type('\x1cp');
  await terminal.shows('The recording of private is paused.');
  await terminal.close();

  await exec("printf '\\033]2;hidden-title\\a'; echo hidden-output; (exit 3)");
  await call('session.resize', { session: id, cols: 100, rows: 30 });
  await step('end', 'open-step');
  await step('start', 'hidden-step');
  await restartHost();
  await stack.online();
  expect(await stack.ok(['status', 'private'])).toContain('recording: paused\n');
  const { runId } = await call('run.start', { session: id, command: 'echo wait""ing; read; : hidden-command' });
  await stack.shows(id, 'waiting');
  expect(await stack.ok(['--local', 'recording', 'resume', 'private'])).toBe('private is being recorded.\n');
  await step('end', 'hidden-step');
  await call('session.write', { session: id, data: '\r' });
  await call('run.wait', { run: runId });
  // Enough for a keyframe, on one row, so that all the rest would still show.
  await exec("yes | head -600000 | tr 'y\\n' '\\r\\r' | head -c 1100000; echo after");

  const { text, keyframes, gaps } = await read(id);
  expect(gaps).toMatchObject([{ cause: 'paused', cols: 100, rows: 30 }]);
  expect(text).toMatch(/before[^]*after/);
  expect(keyframes[0]).toContain('before');
  expect(text + keyframes.join()).not.toContain('hidden-');
  const { commands } = await call('command.history', { session: id });
  expect(commands.map(({ withheld }) => withheld)).toEqual([false, true, true, false]);
  expect(commands[1]).toMatchObject({ command: '', cwd: '', exitCode: 3, actor: { name: 'owner' } });
  expect((await audit(id, 'session.step')).map(({ details }) => [details.text, details.withheld])).toEqual([
    ['open-step', undefined],
    ['open-step', undefined],
    ['', true],
    ['', true],
  ]);
  const switches = (await audit(id, 'recording')).filter(({ action }) => /pause|resume/.test(action));
  expect(switches.map(({ action, actor }) => `${action} ${actor.kind}`)).toEqual([
    'recording.pause user',
    'recording.resume local',
  ]);
  expect(filesWith(join(stack.home, 'relay'), 'hidden-')).toEqual([]);
});

test('nothing is stored of the time when a workspace was off, also if the host was offline for it', async () => {
  await workspace('quiet');
  const record = (on) => call('recording.configure', { workspace: 'quiet', record: on });
  const { id } = await runner('switched', 'quiet');
  await run(id, 'echo one');
  expect(await stack.ok(['workspace', 'recording', 'quiet', '--off'])).toMatch(/^recording: off\nretention: forever\n/);
  const never = await runner('never', 'quiet');
  expect([never.recording, (await status(id)).recording]).toEqual(['off', 'off']);
  await call('session.stop', { session: never.id });
  expect(existsSync(spoolOf(never.id))).toBe(false);
  await run(id, 'echo unseen');
  await record(true);
  await run(id, 'echo two');

  const gate = (name) => join(stack.directory, name);
  const say = async (name) => {
    writeFileSync(gate(name), '');
    await waitFor(`${name} to be logged`, () => filesWith(spoolOf(id), `said-${name}`).length > 0);
  };
  const sayWhenTold = (name) => `until [ -e ${gate(name)} ]; do sleep 0.05; done; echo said-${name}`;
  await run(id, `(${['a', 'b', 'c'].map(sayWhenTold).join('; ')}) & :`);
  await restartHost(async () => {
    await say('a');
    await record(false);
    await say('b');
    await record(true);
    await say('c');
  });
  await stack.online();

  await call('recording.configure', { workspace: 'private', record: false });
  await call('session.move', { session: id, workspace: 'private' });
  expect((await status(id)).recording).toBe('off');
  await run(id, 'echo unseen');
  await call('recording.configure', { workspace: 'private', record: true });
  await call('session.stop', { session: id });
  const recording = await read(id);
  expect(shown(recording)).toBe('ready\none\ntwo\nsaid-a\nsaid-c\n');
  expect(recording).toMatchObject({ causes: ['off', 'off', 'off'], state: 'ended', signal: 'SIGHUP' });
  expect(await outcome(call('recording.describe', { recording: never.id }))).toBe('not_found');
});

test("a workspace's patterns are checked, apply at once and up to a move, and are not stored in clear", async () => {
  const { id } = await runner('masked');
  await read(id);
  const refused = await stack.error(['workspace', 'recording', 'ops', '--mask', 'acme_(']);
  expect(refused).toMatchObject({ code: 'invalid_input', message: expect.stringContaining('acme_(') });
  await stack.owner.call('recording.configure', { workspace: 'ops', patterns: ['acme_7f[0-9]+'] }, { key: 'patterns' });
  await run(id, 'echo acme_7f123.');
  await call('session.move', { session: id, workspace: 'private' });
  expect(shown(await read(id))).toBe('ready\n**********.\n');
  expect(filesWith(join(stack.home, 'relay'), 'acme_7f')).toEqual([]);
  expect((await call('audit.list', { action: 'recording.mask' })).at(-1).details).toEqual({ patterns: 1 });
  const observer = await stack.user('observer', 'observer');
  expect((await observer.client.call('recording.settings', { workspace: 'ops' })).patterns).toBe(null);
  expect((await stack.json(['workspace', 'recording', 'ops', '--unmask', 'acme_7f[0-9]+'])).patterns).toEqual([]);
});

test('a quota warns, then refuses with a labelled gap, and recording goes on once there is room', async () => {
  await workspace('small');
  const settings = () => call('recording.settings', { workspace: 'small' });
  const [filler, { id }] = [await runner('filler', 'small'), await runner('victim', 'small')];
  const fillUntil = (wanted) =>
    waitFor('the quota to fill', async () => {
      await run(filler.id, 'head -c 40000 /dev/urandom | base64');
      await call('recording.describe', { recording: filler.id });
      return wanted(await settings());
    });
  await fillUntil(({ warning }) => warning);
  expect((await settings()).usedBytes / MiB).toSatisfy((share) => share >= 0.8 && share < 1);
  expect(await status(id)).toMatchObject({ recording: 'on', warning: expect.stringContaining('of its 1 MiB quota') });
  await read(id);
  await fillUntil(({ usedBytes }) => usedBytes >= MiB);
  await waitFor('the host to hear', async () => (await status(id)).recording === 'full');
  await run(id, 'echo unseen');
  const listed = await stack.run(['recordings', '--workspace', 'small']);
  expect(listed.stdout).toMatch(/^victim +box +small .* live /m);
  expect(listed.stderr).toContain('so nothing more is recorded');
  expect(stack.relay.stderr).toContain('and recording stops when it is full');
  const cast = '{"version": 2, "width": 80, "height": 24}\n[0, "o", "hello"]\n';
  expect(await outcome(call('recording.import', { workspace: 'small', cast }))).toBe('quota_full');

  expect(await outcome(call('recording.delete', { recording: 'filler' }))).toBe('conflict');
  await call('session.stop', { session: 'filler' });
  expect((await call('recording.describe', { recording: 'filler' })).state).toBe('ended');
  await stack.ok(['recording', 'delete', 'filler']);
  await waitFor('the host to hear', async () => (await status(id)).recording === 'on');
  await run(id, 'echo again');
  const recording = await read(id);
  expect([shown(recording), recording.causes]).toEqual(['ready\nagain\n', ['full']]);
  expect((await call('audit.list', { action: 'recording.quota' })).map(({ details }) => details.level)).toEqual([
    'warning',
    'full',
    'ok',
  ]);
  expect(await audit(filler.id, 'recording.delete')).toHaveLength(1);
});

describe('after an outage of the relay', () => {
  let old, flood, renewed, early, history, passing, second, strict, inherited;

  beforeAll(async () => {
    await workspace('brief');
    await call('recording.configure', { workspace: 'brief', retentionDays: 7 });
    old = await runner('old', 'brief');
    const [recent, running] = [await runner('recent', 'brief'), await runner('running', 'brief')];
    for (const { id } of [old, recent]) await call('session.stop', { session: id });
    [flood, renewed] = [await runner('flood'), await runner('renewed')];
    early = await stack.session('early');
    await call('run.exec', { session: early.id, command: '(exit 4)' });
    await call('session.stop', { session: early.id });
    history = await call('command.history', { session: 'early' });
    await call('recording.list', {});
    await stack.relay.kill();

    await run(flood.id, 'head -c 8000000 /dev/zero; echo the end');
    expect((await local.call('session.status', { session: flood.id })).warning).toContain('the spool is at its cap');
    expect(logsOf(flood.id)).toContain('0-0.log');
    passing = await local.call('session.start', { name: 'passing', command: ['echo', 'came and went'] });
    await local.call('session.wait', { session: passing.id, exit: true });
    await local.call('session.stop', { session: passing.id });
    second = await local.call('session.restart', { session: renewed.id });
    await local.call('session.wait', { session: second.id, text: ['ready'] });
    await local.call('recording.pause', { session: second.id });
    await run(second.id, 'echo unseen');
    await local.call('session.stop', { session: second.id });
    expect(readdirSync(spoolOf(passing.id)).sort()).toEqual(['0-0.log', 'session.json']);

    await restartHost(undefined, { PTYLINE_SPOOL_STRICT: 'true' });
    strict = await local.call('session.start', { command: ['head', '-c', '7000000', '/dev/zero'] });
    await waitFor('the strict one to be held', async () =>
      (await local.call('session.status', { session: strict.id })).warning?.startsWith('Its program is held'),
    );
    inherited = await local.call('session.start', { name: 'inherited', command: RUNNER });
    await local.call('session.wait', { session: inherited.id, text: ['ready'] });
    await run(inherited.id, 'head -c 1200000 /dev/zero; echo kept');

    const worker = new URL(`file://${ROOT}dist/relay/pglite.js`);
    const { db, close } = await openPglite(join(stack.home, 'relay/database'), worker, expect.unreachable);
    for (const [{ id }, days] of [
      [old, 8],
      [recent, 6],
      [running, 8],
    ]) {
      await db.execute(sql`update sessions set created_at = created_at - ${days} * interval '1 day' where id = ${id}`);
      await db.execute(sql`update recordings set end_time = end_time - ${days * 86_400_000}::bigint where id = ${id}`);
    }
    // As a relay from before recordings leaves a session.
    await db.execute(sql`update sessions set name = '' where id = ${early.id}`);
    await db.execute(sql`delete from commands where session_id = ${early.id}`);
    await close();
    await stack.host.kill();
    // As a host from before recordings leaves a session: trimmed, and with no word of a recording.
    const stored = join(spoolOf(inherited.id), 'session.json');
    writeFileSync(stored, JSON.stringify({ ...JSON.parse(readFileSync(stored)), recording: undefined }));
    rmSync(join(spoolOf(inherited.id), '0-0.log'));
    await stack.startRelay();
    await restartHost();
    await stack.online();
  }, 300_000);

  test('sessions that were stopped meanwhile are uploaded, and leave the spool', async () => {
    expect(await read('passing')).toMatchObject({ workspace: '@owner', text: 'came and went\r\n', exitCode: 0 });
    expect(await read(renewed.id)).toMatchObject({ workspace: 'ops', text: 'ready\n', state: 'ended' });
    expect(await read(second.id)).toMatchObject({
      workspace: 'ops',
      text: 'ready\n',
      causes: ['paused'],
      state: 'ended',
    });
    expect([passing, renewed, second].filter(({ id }) => existsSync(spoolOf(id)))).toEqual([]);
  });

  test('sessions from a release without recordings keep their names and commands, and are recorded from here', async () => {
    expect(history.commands).toMatchObject([{ command: '(exit 4)', exitCode: 4 }]);
    expect(await call('command.history', { session: 'early' })).toEqual(history);
    await run(inherited.id, 'echo new');
    const late = await read(inherited.id);
    expect(late).toMatchObject({ state: 'live', gaps: [{ cause: 'lost', offset: 0, cols: 80, rows: 24 }] });
    expect(shown(late).replaceAll('\0', '')).toBe('kept\nnew\n');
  });

  test('a log that reached the cap has a labelled gap, and is trimmed once it is uploaded', async () => {
    await waitFor('the log to be stored again', async () => !/not being logged/.test((await status(flood.id)).warning));
    const { gaps, bytes, outputBytes } = await read(flood.id);
    expect(gaps).toMatchObject([{ cause: 'lost', reason: 'the spool is at its cap' }]);
    expect(bytes.length + gaps[0].to.offset - gaps[0].offset).toBe(outputBytes);
    expect(gaps[0].offset).toBeGreaterThan(5 * MiB);
    expect(bytes.subarray(-40).toString()).toContain('the end');
    expect(logsOf(flood.id)).not.toContain('0-0.log');
  });

  test('a strict spool has held its program, and lost nothing', async () => {
    await waitFor('the strict one to finish', async () => !(await status(strict.id)).alive);
    const whole = await read(strict.id);
    expect([whole.bytes.length, whole.gaps, whole.exitCode]).toEqual([7_000_000, [], 0]);
  });

  test('ended recordings past their retention expire', async () => {
    await waitFor('the expiry', async () => (await audit(old.id, 'recording.expire')).length === 1);
    const kept = await call('recording.list', { workspace: 'brief' });
    expect(kept.map(({ name }) => name).sort()).toEqual(['recent', 'running']);
  });
});

test('history is not hidden on a host that is too old to keep a floor', async () => {
  const { token } = await rest(stack.url, 'host.redeem', { code: (await call('host.enroll', { name: 'old' })).code });
  const report = { ...(await runner('model')), id: 's_old', name: 'old', claims: [], restarts: null };
  const serve = ({ method }) => {
    if (method.startsWith('recording.') || method === 'stream.floor')
      throw new PtylineError('unknown_method', 'There is no such method.');
    return method === 'forward' ? report : {};
  };
  const link = await Wire.as(stack, token, { path: 'host', serve });
  await link.call('sync', { platform: 'test', version: '0', sessions: [report] });
  await call('workspace.allowHost', { workspace: 'ops', host: 'old' });
  const move = (history) => outcome(call('session.move', { session: report.id, workspace: 'ops', history }));
  expect([await move(false), await move(undefined)]).toEqual(['conflict', 'ok']);
  await call('host.remove', { host: 'old' });
});

test('a host uploads only sound chunks, in order, to its own sessions, and is not live once removed', async () => {
  const { code } = await call('host.enroll', { name: 'odd' });
  const { token } = await rest(stack.url, 'host.redeem', { code });
  const { id: foreign, ...report } = await runner('foreign');
  const session = 's_odd';
  const link = await Wire.as(stack, token, { path: 'host' });
  const sessions = [{ ...report, id: session, name: 'odd', claims: [], restarts: null }];
  await link.call('sync', { platform: 'test', version: '0', sessions });
  const wire = await Wire.as(stack, token, { path: 'upload' });
  const { basis } = await wire.call('open', { session });
  const chunkOf = (seq, entry) =>
    pack({ seq, open: false, cols: 80, rows: 24, keyframe: seq === 0 ? new Uint8Array() : null }, [
      { cursor: 2 * seq, offset: 2 * seq, time: 1000, type: 'output', data: Buffer.from('hi'), ...entry },
    ]);
  const append = ({ keyframe, data, ...head }, more) => {
    wire.peer.sendFrame(0, { type: 'output', cursor: 0, data: Buffer.concat([keyframe ?? Buffer.alloc(0), data]) });
    const chunks = [{ keyframe: keyframe && keyframe.length, data: data.length, text: 0, ...head }];
    return outcome(wire.call('append', { session, basis, chunks, complete: false, ...more }));
  };
  expect({
    foreign: await append(chunkOf(0), { session: foreign }),
    foreignOpened: await outcome(wire.call('open', { session: foreign })),
    early: await append(chunkOf(1)),
    stale: await append(chunkOf(0), { basis: 'old' }),
    wrongHead: await append({ ...chunkOf(0), endCursor: 9 }),
    damaged: await append({ ...chunkOf(0), data: Buffer.from('not deflated') }),
    huge: await append(chunkOf(0, { data: Buffer.alloc(3 * MiB) })),
    sound: await append(chunkOf(0)),
    twice: await append(chunkOf(0)),
    next: await append(chunkOf(1)),
  }).toEqual({
    ...{ foreign: 'forbidden', foreignOpened: 'forbidden', early: 'conflict', stale: 'conflict' },
    ...{ wrongHead: 'invalid_input', damaged: 'invalid_input', huge: 'invalid_input' },
    ...{ sound: 'ok', twice: 'conflict', next: 'ok' },
  });
  expect(await read(session)).toMatchObject({ text: 'hihi', state: 'live' });
  const flooding = await Wire.as(stack, token, { path: 'upload' });
  for (let sent = 0; sent < 5000; sent++) flooding.peer.sendFrame(0, { type: 'output', cursor: 0, data: Buffer.of(0) });
  expect((await flooding.closed()).code).toBe('too_large');
  await call('host.remove', { host: 'odd' });
  expect(await append(chunkOf(2))).toBe('token_revoked');
  expect(await read(session)).toMatchObject({ text: 'hihi', state: 'ended' });
});
