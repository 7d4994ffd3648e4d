import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { isRunning, Machine, waitFor } from '../support/machine.ts';
import { outputOf, sh, statusWhen } from '../support/view.ts';

const machine = new Machine();
let client;
beforeAll(async () => {
  await machine.ok(['start', '-s', 'first', '--', 'cat']);
  client = await machine.localClient();
});
afterAll(() => machine.close());

const start = (name, script, flags = [], options = {}) =>
  machine.json(['start', '-s', name, ...flags, '--', ...sh(script)], options);
const ended = (name) => statusWhen(client, name, ({ alive }) => !alive);
const prints = (name, text) =>
  waitFor(`${name} to print ${text}`, async () => (await outputOf(client, name)).includes(text));

test('status, view and list describe a session, before and after its program ends', async () => {
  const { id, pid } = await start('shown', String.raw`printf '\033]2;a title\007one\ntwo'; read x; exit 3`, [
    '--cols',
    '20',
    '--rows',
    '4',
  ]);
  await prints('shown', 'two');
  expect((await machine.ok(['status', '-s', 'shown'])).split('\n')).toEqual(
    expect.arrayContaining(['alive: true', 'size: 20x4', 'cursor: (1,3)', 'title: a title', 'output_bytes: 20']),
  );
  expect(await machine.ok(['view', '--no-wait'], { env: { PTYLINE_SESSION: id } })).toBe(
    '[20x4 cursor=(1,3)]\none\ntwo\n\n\n',
  );
  expect(await machine.json(['view', '-s', 'shown', '--settle', '10'])).toMatchObject({
    cols: 20,
    rows: 4,
    cursor: { row: 1, col: 3 },
    lines: ['one', 'two', '', ''],
    offset: 20,
  });
  expect(await machine.json(['ls'])).toContainEqual(
    expect.objectContaining({
      id,
      name: 'shown',
      alive: true,
      pid,
      cols: 20,
      rows: 4,
      exitCode: null,
      signal: null,
      outputBytes: 20,
      controller: null,
    }),
  );
  await machine.ok(['write', '-s', 'shown', '-e', '\\r']);
  await ended('shown');
  expect(await machine.ok(['status', '-s', 'shown'])).toMatch(/^alive: false$[^]*^exit_status: exited with code 3$/m);
  expect(await machine.ok(['view', '-s', 'shown'])).toMatch(/^\[20x4 cursor=\(2,0\) exited with code 3\]\n/);
  expect(await machine.error(['write', '-s', 'shown', 'x'])).toMatchObject({ code: 'session_ended', exit: 1 });
});

test('a program that a signal ends has no exit code', async () => {
  await start('signalled', 'kill -TERM $$');
  expect(await ended('signalled')).toMatchObject({ exitCode: null, signal: 'SIGTERM' });
  expect(await machine.ok(['status', '-s', 'signalled'])).toContain('exit_status: killed by signal SIGTERM\n');
});

test('write is literal, reads escapes with -e, and takes stdin', async () => {
  await start('bytes', 'stty raw -echo; printf ready; cat');
  await prints('bytes', 'ready');
  await machine.ok(['write', '-s', 'bytes', 'a\\n']);
  await machine.ok(['write', '-s', 'bytes', '-e', String.raw`\n\r\t\a\b\f\v\e\E\\\0\xff\u20ac\U0001F600`]);
  expect(await machine.error(['write', '-s', 'bytes', '-e', 'no\\033'])).toMatchObject({ exit: 2 });
  await machine.ok(['write', '-s', 'bytes', '--', '--json']);
  await machine.ok(['write', '-s', 'bytes'], { input: Buffer.from([0x80, 0]) });
  await machine.ok(['write', '-s', 'bytes', '-'], { input: 'end' });
  await prints('bytes', 'end');
  expect((await machine.run(['output', '-s', 'bytes'])).bytes).toEqual(
    Buffer.concat([
      Buffer.from('readya\\n\n\r\t\x07\b\f\v\x1b\x1b\\\0'),
      Buffer.from([0xff]),
      Buffer.from('€😀--json'),
      Buffer.from([0x80, 0]),
      Buffer.from('end'),
    ]),
  );
});

test('output takes --tail, --since and --wait', async () => {
  await start('paged', 'seq 5');
  const output = (...flags) => machine.ok(['output', '-s', 'paged', ...flags]);
  expect(await output('--wait', '--settle', '5s')).toBe('1\r\n2\r\n3\r\n4\r\n5\r\n');
  expect(
    await Promise.all(
      [
        ['--tail', '2'],
        ['--tail', '0'],
        ['--tail', '99', '--since', '10'],
        ['--since', '15'],
      ].map((flags) => output(...flags)),
    ),
  ).toEqual(['4\r\n5\r\n', '', '\r\n5\r\n', '']);
  expect(await machine.error(['output', '-s', 'paged', '--since', '16'])).toMatchObject({
    message: expect.stringContaining('past the end'),
  });
});

test('output --follow has the last words of a session that is stopped', async () => {
  await start('followed', 'trap "seq 3000; exit" HUP TERM; echo ready; while :; do read x; done');
  const follower = machine.spawn(['output', '-s', 'followed', '--follow']);
  await waitFor('the follower to start', () => follower.stdout.includes('ready'));
  await machine.ok(['stop', 'followed']);
  expect(await follower.done).toBe(0);
  expect(follower.stdout.slice(-12)).toBe('2999\r\n3000\r\n');
});

test('a name is refused while it runs, taken with --replace, and free once its program ends', async () => {
  const first = await start('name', 'cat');
  expect(await machine.error(['start', '-s', 'name', '--', 'cat'])).toMatchObject({
    exit: 1,
    message: expect.stringContaining('--replace'),
  });
  expect(await machine.error(['start', '-s', 'name', '--replace', '--', 'no-such-program'])).toMatchObject({ exit: 1 });
  expect(isRunning(first.pid)).toBe(true);
  await start('name', 'true', ['--replace']);
  expect(isRunning(first.pid)).toBe(false);
  await ended('name');
  const third = await start('name', 'cat');
  expect(await machine.error(['rename', '-s', 'name', 'first'])).toMatchObject({ code: 'conflict' });
  await machine.ok(['rename', '-s', 'name', 'renamed']);
  expect((await machine.json(['status', '-s', `${third.host}/renamed`])).id).toBe(third.id);
  await machine.ok(['kill', 'renamed']);
  expect(await machine.error(['status', '-s', 'renamed'])).toMatchObject({ code: 'not_found', exit: 1 });
});

test.each([
  [['start', '--', 'no-such-program'], 1, 'command not found'],
  [['start', '--', '/etc/passwd'], 1, 'permission denied'],
  [['start', '--cwd', 'nowhere', '--', 'cat'], 1, 'no such directory'],
  [['start', '-s', 'a b', '--', 'cat'], 2, 'a name is'],
  [['start', '--cols', '0', '--', 'cat'], 2, 'from 2 to 1000'],
  [['resize', '-s', 'first', '80', '9999'], 2, 'from 1 to 500'],
  [['status'], 2, '-s NAME'],
  [['move', '-s', 'first', 'ops'], 1, 'needs a relay'],
])('%j exits with %i and names the cause', async (args, code, cause) => {
  expect(await machine.run(args)).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(cause) });
});

test('resize reaches the program and takes the free lease, which can be released twice', async () => {
  await start('resized', 'read x; stty size');
  expect(await machine.json(['resize', '-s', 'resized', '100', '30'])).toMatchObject({
    cols: 100,
    rows: 30,
    controller: { kind: 'local' },
  });
  for (let time = 0; time < 2; time++)
    expect((await machine.json(['lease', 'release', '-s', 'resized'])).controller).toBeNull();
  await machine.ok(['write', '-s', 'resized', '\r']);
  await prints('resized', '30 100');
});

test('stop ends a process group that ignores HUP and TERM', async () => {
  const { pid } = await start('stubborn', 'trap "" HUP TERM; sleep 300 & echo "child $! ."; wait');
  await prints('stubborn', ' .');
  const child = Number(/\d+/.exec(await outputOf(client, 'stubborn'))[0]);
  expect(await machine.json(['stop', 'stubborn'])).toMatchObject({ alive: false, signal: 'SIGKILL' });
  await waitFor('the group to end', () => !isRunning(pid) && !isRunning(child));
});

test("a session has the caller's directory and environment, and none of ptyline's settings", async () => {
  const cwd = join(machine.directory, 'place');
  mkdirSync(cwd);
  const env = {
    MINE: 'inherited-value',
    PTYLINE_TOKEN: 'made-up',
    PTYLINE_SCROLLBACK: '10',
    DATABASE_URL: 'made-up',
    TMUX: 'outer',
  };
  const { id } = await machine.json(
    ['--local', 'start', '-s', 'env', '--env', 'GIVEN=a=b', '--term', 'vt100', '--', 'env'],
    { cwd, env },
  );
  await ended('env');
  const lines = String(await outputOf(client, 'env')).split('\r\n');
  expect(lines).toEqual(expect.arrayContaining(['MINE=inherited-value', 'GIVEN=a=b', 'TERM=vt100', `PWD=${cwd}`]));
  expect(lines.filter((line) => /^(PTYLINE_|DATABASE_URL|TMUX|NODE_)/.test(line))).toEqual([
    `PTYLINE_SESSION_ID=${id}`,
    `PTYLINE_SESSION_SOCKET=${join(machine.home, 'host.sock')}`,
  ]);
  expect(readFileSync(join(machine.home, 'host/sessions', id, 'session.json'), 'utf8')).not.toMatch(
    /inherited-value|a=b/,
  );
});

test('restart brings back the command, directory and size, also under another host', async () => {
  mkdirSync(join(machine.directory, 'there'));
  let before = await start('again', 'pwd; cat', ['--cwd', 'there', '--cols', '200']);
  for (const between of [() => {}, () => machine.ok(['host', 'stop'])]) {
    await between();
    const after = await machine.json(['restart', '-s', 'again']);
    expect([after.id === before.id, after.cols, isRunning(before.pid)]).toEqual([false, 200, false]);
    expect(await machine.ok(['view', '-s', 'again'])).toContain(`\n${machine.directory}/there\n`);
    before = after;
  }
});

test('commands that race to start the host, in a home with a very long path, get the same one', async () => {
  const deep = new Machine();
  deep.home = deep.env.PTYLINE_HOME = join(deep.directory, 'long'.repeat(40), 'home');
  onTestFinished(() => deep.close());
  await Promise.all(['a', 'b', 'c'].map((name) => deep.ok(['start', '-s', name, '--', 'cat'])));
  writeFileSync(join(deep.directory, 'host.sock'), "someone else's");
  await deep.ok(['host', 'stop']);
  expect((await deep.json(['ls'])).map(({ name, alive }) => [name, alive]).sort()).toEqual([
    ['a', true],
    ['b', true],
    ['c', true],
  ]);
  expect([statSync(deep.home).mode & 0o777, existsSync(join(deep.directory, 'host.sock'))]).toEqual([0o700, true]);
});

test('a write that ends the program is reported as written', async () => {
  const own = new Machine();
  onTestFinished(() => own.close());
  await own.ok(['ls']);
  const client = await own.localClient();
  for (let round = 0; round < 10; round++) {
    const { id } = await client.call('session.start', { command: ['sh', '-c', 'read line'] });
    expect(await client.call('session.write', { session: id, data: '\r' })).toMatchObject({ bytes: 1 });
  }
});
