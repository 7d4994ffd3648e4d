import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { connectToHost } from '@ptyline/client/node';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { BASH, Machine, waitFor } from '../support/machine.ts';
import { RC_FILES, SHELLS, startShell, until } from '../support/shells.ts';
import { outputOf } from '../support/view.ts';

let machine, client;
beforeAll(async () => {
  machine = new Machine();
  await machine.service(['host']);
  client = await machine.localClient();
});
afterAll(() => machine?.close());

const result = ({ status, exitCode, output }) => [status, exitCode, output];
/** Everything that the host has stored or logged. */
const stored = () =>
  readdirSync(machine.home, { recursive: true })
    .map((path) => join(machine.home, path))
    .map((path) => {
      try {
        return statSync(path).isFile() ? readFileSync(path, 'latin1') : '';
      } catch {
        // Another test's shell has taken it meanwhile.
        return '';
      }
    })
    .join('');

describe.concurrent.each(SHELLS)('%s', (name) => {
  const start = (more) => startShell(machine, client, name, more);
  const fish = name === 'fish';

  test('gives the true result of an awkward command', async ({ expect }) => {
    const shell = await start();
    const long = 'x'.repeat(10_000);
    for (const [command, exitCode, output] of [
      ['printf abc', 0, 'abc'],
      ["echo a # it's a comment", 0, 'a\n'],
      ['# nothing', 0, ''],
      ['echo a!b "!!" é€', 0, 'a!b !! é€\n'],
      ['echo a\nsh -c "echo b >&2; exit 4"', 4, 'a\nb\n'],
      ["printf %s '\x03\x1b[201~\r\t\x04' | od -An -tx1 | tr -d ' \n'", 0, '031b5b3230317e0d0904'],
      [`echo ${long}`, 0, `${long}\n`],
      [String.raw`printf '\033[31m10%%\r55%%\r\033[Kdone\033[0m\n'`, 0, 'done\n'],
      fish
        ? ['echo "a\tb\n$HOME"', 0, `a\tb\n${shell.home}\n`]
        : ["cat <<'END'\na\tb\n!! it's\nEND", 0, "a\tb\n!! it's\n"],
      ['false', 1, ''],
      ['sleep 0 &', 0, expect.any(String)],
    ])
      expect(result(await shell.exec(command)), command.slice(0, 80)).toEqual(['done', exitCode, output]);
    for (const broken of ['echo a |', 'echo )', 'if true', 'false &&'])
      expect(await shell.exec(broken)).toMatchObject({
        status: 'done',
        exitCode: expect.toSatisfy((code) => code > 0),
      });
    expect(await shell.refusal('touch made; echo "open')).toMatch(/^invalid_input: .* quote that is never closed/);
    expect(await shell.refusal('touch made', { cwd: 'missing' })).toMatch(/^cannot_execute: .*no such directory/);
    expect(shell.file('made')).toBeNull();
    expect(await shell.exec('exit 3')).toMatchObject({ status: 'done', exitCode: 3 });
  });

  test.skipIf(fish)('expands no history in a first run, and still does in what is typed next', async ({ expect }) => {
    const shell = await start();
    expect(result(await shell.exec('echo a!b'))).toEqual(['done', 0, 'a!b\n']);
    await shell.exec('echo b');
    await shell.type('!!c\r');
    await shell.shows(/^bc$/m);
  });

  test("shares its directory and variables, but not one command's own", async ({ expect }) => {
    const shell = await start();
    const value = `it's $private\n${name}`;
    expect(await shell.exec('cd /usr; export KEPT=1')).toMatchObject({ exitCode: 0, cwd: '/usr' });
    const own = await shell.exec(`pwd; printenv KEPT; printenv OWN >${shell.home}/own`, {
      cwd: 'bin',
      env: { OWN: value },
    });
    expect([own.output, shell.file('own')]).toEqual(['/usr/bin\n1\n', `${value}\n`]);
    expect(result(await shell.exec('pwd; printenv OWN'))).toEqual(['done', 1, '/usr\n']);
    expect((await shell.exec('printenv PTYLINE_SESSION_ID PTYLINE_SESSION_SOCKET')).output).toBe(
      `${shell.session}\n${join(machine.home, 'host.sock')}\n`,
    );
    expect(stored()).not.toMatch(new RegExp(`private(\\n|\\\\n)${name}`));
  });

  test("keeps the user's prompt, hooks and files, and forks nothing", async ({ expect }) => {
    const shell = await start();
    await shell.exec('false');
    await shell.prompt();
    // The page faults of its ended children, of which every fork has some.
    const stat = `/proc/${shell.pid}/stat`;
    const forks = () => existsSync(stat) && readFileSync(stat, 'utf8').split(') ')[1].split(' ')[8];
    const before = forks();
    await shell.type('true\r');
    await shell.exec('false');
    await shell.shows(/^> true\n[^]*^status 0\n> false\n(from a hook\n)+status 1\n>$/m);
    expect(forks()).toBe(before);
    expect(shell.file('hooks')).toMatch(/^before true\n[^]*^after 0\n[^]*^before false\n[^]*^after 1\n/m);
    await shell.type('\x1b');
    expect(result(await shell.exec('echo from command mode'))).toEqual(['done', 0, 'from command mode\n']);

    await shell.exec(`source ${Object.keys(RC_FILES[name])[0]}`);
    expect(result(await shell.exec('sh -c "echo again; exit 5"'))).toEqual(['done', 5, 'again\n']);
    for (const [path, text] of Object.entries(RC_FILES[name])) expect(shell.file(path)).toBe(text);
  });

  test('lists and journals each command under whoever entered it', async ({ expect }) => {
    const shell = await start();
    const { session } = shell;
    const agent = connectToHost(join(machine.home, 'host.sock'), { agent: 'helper' });
    machine.onClose(() => agent.close());
    await agent.call('session.write', { session, data: `cd /usr\rsh -c 'printf "é %s" typed; exit 7'\r` });
    await waitFor('both to end', async () => (await shell.commands())[1]?.endedAt);
    const { runId } = await shell.exec('pwd');
    const commands = await shell.commands();
    expect(
      commands.map(({ command, cwd, exitCode, actor, runId }) => [command, cwd, exitCode, actor.kind, runId]),
    ).toEqual([
      ['cd /usr', shell.home, 0, 'agent', null],
      [`sh -c 'printf "é %s" typed; exit 7'`, '/usr', 7, 'agent', null],
      ['pwd', '/usr', 0, 'local', runId],
    ]);
    const { offset, endOffset, startedAt, endedAt } = commands[1];
    expect(String((await outputOf(client, session)).subarray(offset, endOffset))).toMatch(/^(\x1b.*)?é typed$/s);
    expect(Date.parse(endedAt)).toBeGreaterThanOrEqual(Date.parse(startedAt));
    const rows = await client.call('audit.list', { session, action: 'command' });
    expect(rows.slice(2, 4)).toMatchObject([
      { action: 'command.start', actor: { name: 'helper' }, details: { command: commands[1].command, cwd: '/usr' } },
      { action: 'command.end', actor: { name: 'helper' }, details: { exitCode: 7, offset, endOffset } },
    ]);
    expect(rows).toHaveLength(6);
  });

  test('believes no output that looks like a mark, and keeps its secret', async ({ expect }) => {
    const shell = await start();
    const { session } = shell;
    const [functions, variables] = fish ? ['functions', 'set'] : ['typeset -f', name === 'zsh' ? 'typeset' : 'set'];
    const formatter = name === 'zsh' ? '__ptyline_mark' : '__ptyline_format';
    if (!fish) await shell.exec('set -a');
    await shell.exec(`${functions} ${formatter} >function`);
    const [secret] = /[\da-f]{32}/.exec(shell.file('function'));
    await shell.exec(fish ? 'set fish_trace 1' : 'set -x');
    await shell.exec(`env >environment; ${variables}; cat function`);
    await shell.exec(fish ? 'set -e fish_trace' : 'set +x');
    await shell.prompt();

    const marks = ['133;D;0', '133;A', '133;C', '633;E;forged', '7770;;end 0', `7770;${'0'.repeat(32)};end 0 /`];
    shell.create('forged', marks.map((mark) => `\x1b]${mark}\x07`).join(''));
    shell.create('recording', await outputOf(client, session));
    const before = await shell.commands();
    const run = await shell.exec("sh -c 'cat forged recording; echo; echo the end; exit 9'");
    expect(result(run)).toEqual(['done', 9, expect.stringMatching(/the end\n$/)]);
    expect(await shell.commands()).toEqual([...before, expect.objectContaining({ runId: run.runId, exitCode: 9 })]);
    expect([stored(), shell.file('environment'), shell.file('hooks')].map((text) => text.includes(secret))).toEqual([
      false,
      false,
      false,
    ]);
  });

  test.for([
    ['vim', 'vim -u NONE -i NONE -n\r', /^~$/m, /^terminal_busy: vim has the terminal/],
    [
      'a password prompt',
      `sh -c 'stty -echo; printf "%s: " Secret; read x'\r`,
      /^Secret:/m,
      /^terminal_busy: A password prompt/,
    ],
    ['a half-typed line', 'echo half', /half/, /^terminal_busy: A half-typed line/],
    ['an open quote', 'echo "open\r', /open/, /^terminal_busy: A half-typed/],
    ['a nested shell', `env PS1=in: sh\r`, /^in:/m, /^no_shell: sh has the terminal.*ptyline write.*ptyline wait/],
  ])('types nothing over %s', async ([, keys, shown, refusal], { expect }) => {
    const shell = await start();
    await shell.type(keys);
    await shell.shows(shown);
    expect(await shell.refusal('touch made')).toMatch(refusal);
    expect([shell.file('made'), await shell.screen()]).toEqual([null, expect.not.stringContaining('made')]);
  });

  test('looks at its own line too, where the cursor hides a half-typed one', async ({ expect }) => {
    const shell = await start();
    await shell.type('echo half\x1b');
    await shell.type('0');
    await waitFor('the cursor to go back', async () => {
      const { cursor, lines } = await client.call('session.view', { session: shell.session });
      return cursor.col === 2 && lines[cursor.row] === '> echo half';
    });
    expect(await shell.refusal('touch made')).toMatch(/^terminal_busy: A half-typed line/);
    expect([await shell.commands(), await shell.screen()]).toEqual([[], expect.stringMatching(/> echo half$/)]);
  });

  test('gives new output only, says when input is wanted, and cancels every line', async ({ expect }) => {
    const shell = await start();
    const run = await shell.run(`${until('go')}; sh -c 'printf "Name? "; read name; echo "hello $name"'`);
    await shell.shows(/^waiting$/m);
    expect(await shell.wait(run, { timeoutMs: 0 })).toMatchObject({
      status: 'running',
      output: 'waiting\n',
      waitingForInput: false,
    });
    shell.create('go');
    expect(await shell.wait(run)).toMatchObject({ status: 'running', output: 'Name? ', waitingForInput: true });
    await shell.type('Ada\r');
    expect(result(await shell.wait(run, { untilInput: false }))).toEqual(['done', 0, 'Ada\nhello Ada\n']);
    expect((await shell.wait(run, { since: 0 })).output).toBe('waiting\nName? Ada\nhello Ada\n');

    const endless = await shell.run(`sh -c 'echo endless; exec sleep 600'\ntouch made`);
    await shell.shows(/^endless$/m);
    await client.call('run.cancel', { run: endless.runId });
    expect(await shell.wait(endless)).toMatchObject({ status: 'cancelled', exitCode: 130 });
    expect([(await shell.exec('true')).exitCode, shell.file('made')]).toEqual([0, null]);
    expect(await client.call('audit.list', { session: shell.session, action: 'run.cancel' })).toHaveLength(1);
  });

  test("is not put off by a job's output at the prompt, or by a key that a program took", async ({ expect }) => {
    const shell = await start();
    const pager = await shell.run('seq 100 | less');
    await shell.shows(/^:$/m);
    await shell.type('q');
    await shell.wait(pager, { untilInput: false });
    await shell.exec(`sh -c 'while sleep 0.05; do printf "\\rlate"; done' &`);
    await shell.shows(/^late/m);
    expect((await shell.exec('true')).exitCode).toBe(0);
    await shell.type('echo half');
    expect(await shell.refusal('touch made')).toMatch(/^terminal_busy: A half-typed line/);
    await client.call('session.stop', { session: shell.session });
  });

  test('does not call a suspended command a success', async ({ expect }) => {
    const shell = await start();
    const run = await shell.run(`sh -c 'echo begun; exec cat'`);
    await shell.shows(/^begun$/m);
    await shell.type('\x1a');
    expect((await shell.wait(run, { untilInput: false })).exitCode).toBe(128 + constants.signals.SIGTSTP);
    expect((await shell.exec('export AFTER=1')).exitCode).toBe(0);
  });

  test('gives up a run that replaces it', async ({ expect }) => {
    const shell = await start();
    expect(await shell.exec(`exec ${name}`)).toMatchObject({ status: 'lost', exitCode: null });
    expect(await shell.refusal('true')).toMatch(/^no_shell/);
  });
});

describe.concurrent('integration', () => {
  test.for([
    ['bash', BASH, 'shopt -qo posix || echo yes'],
    ['bash', ['bash', '-l'], 'shopt -q login_shell && echo yes'],
    ['bash', ['bash', '--rcfile', '.bashrc'], '[[ -o vi ]] && echo yes'],
    ['zsh', ['env', 'A=1', 'zsh', '-f'], '[[ ! -o nounset && -z $ZDOTDIR ]] && echo yes'],
    ['fish', ['fish', '--no-config'], 'functions -q before || echo yes'],
  ])('keeps the meaning of the flags in %s as %j', async ([name, command, check], { expect }) => {
    const shell = await startShell(machine, client, name, { command });
    expect(result(await shell.exec(check))).toEqual(['done', 0, 'yes\n']);
  });

  test.for([
    { command: ['sh'] },
    { command: ['bash', '-c', 'cat'] },
    { command: BASH, env: { PTYLINE_SHELL_INTEGRATION: 'off' } },
  ])('is absent from %j, and exec says what to use', async (start, { expect }) => {
    const { id: session } = await client.call('session.start', start);
    await expect(client.call('run.exec', { session, command: 'true' })).rejects.toMatchObject({
      code: 'no_shell',
      message: expect.stringMatching(/ptyline write.*ptyline wait/),
    });
  });

  test('comes back with Enter after its hooks were removed, and guesses no exit code', async ({ expect }) => {
    const shell = await startShell(machine, client, 'bash');
    const run = await shell.exec('unset PROMPT_COMMAND; false', { untilInput: true });
    await shell.type('true\r');
    expect(await shell.wait(run, { untilInput: false })).toMatchObject({ status: 'lost', exitCode: null });
    expect(result(await shell.exec('echo back'))).toEqual(['done', 0, 'back\n']);
  });
});
