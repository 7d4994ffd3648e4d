import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectToHost } from '@ptyline/client/node';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machine, waitFor } from '../support/machine.ts';
import { outputOf, sh } from '../support/view.ts';

const machine = new Machine();
let client;
beforeAll(async () => {
  await machine.ok(['start', '-s', 'first', '--', 'cat']);
  client = await machine.localClient();
});
afterAll(() => machine.close());

/** Starts a program, and gives its session's methods. */
async function drive(name, command, more = {}) {
  await client.call('session.start', { name, command, cwd: machine.directory, ...more });
  const call = (method, input, options) => client.call(`session.${method}`, { session: name, ...input }, options);
  const shows = async (pattern, since) => {
    const result = await call('wait', { text: [pattern], since });
    expect(result.reason, result.lines.join('\n')).toBe('text');
    return result;
  };
  return { call, shows, write: (data) => call('write', { data }), keys: (...keys) => call('keys', { keys }) };
}

/** A program that sets these modes, and prints what it is sent. */
async function listener(name, modes = '') {
  const program = await drive(name, sh(`stty raw -echo; printf '${modes}ready:'; cat -v`));
  await program.shows('ready:');
  const got = (text) => expect.poll(async () => String(await outputOf(client, name)).split('ready:')[1]).toBe(text);
  return { ...program, got };
}

test('keys, pastes and clicks follow the modes that the program has set', async () => {
  const plain = await listener('plain');
  await plain.keys('Up', 'ctrl+c');
  await plain.call('write', { data: 'a\nb', paste: true });
  await expect(plain.call('mouse', { action: 'click', row: 0, col: 0 })).rejects.toThrow('not asked for the mouse');
  await expect(plain.keys('x', 'Entr')).rejects.toThrow('Unknown key "Entr"');
  await plain.keys('.');
  await plain.got('^[[A^Ca^Mb.');

  const moded = await listener('moded', String.raw`\033[?1;2004;1002;1006h`);
  await machine.ok(['send-key', '-s', 'moded', 'Up']);
  await machine.ok(['write', '-s', 'moded', '--paste'], { input: 'a\x1b[201~\nb' });
  await machine.ok(['mouse', '-s', 'moded', 'click', '2', '4']);
  await machine.ok(['mouse', '-s', 'moded', 'scroll', '0', '0', '--up', '--count', '2']);
  await expect(moded.call('mouse', { action: 'click', row: 24, col: 0 })).rejects.toThrow('off the screen');
  await moded.got('^[OA^[[200~a[201~^Mb^[[201~^[[<0;5;3M^[[<0;5;3m^[[<64;1;1M^[[<64;1;1M');
});

test('typing is paced, is one event in the journal, and is not repeated by a new host', async () => {
  const { got, write } = await listener('typed');
  const type = () => machine.json(['write', '-s', 'typed', '--delay', '40', '--idempotency-key', 'once', 'abcde']);
  expect(await type()).toEqual({ bytes: 5, offset: 6 });
  await got('abcde');
  const events = await machine.json(['audit', '-s', 'typed']);
  const inputs = events.filter(({ action }) => action === 'session.input');
  expect(inputs).toMatchObject([{ details: { bytes: 5 } }]);
  const shouted = inputs[0].actor.name.toUpperCase();
  expect(await machine.json(['audit', '-s', 'typed', '--action', 'session.input', '--actor', shouted])).toEqual(inputs);
  expect(Date.parse(inputs[0].at) - Date.parse(inputs[0].details.since)).toBeGreaterThan(150);

  await machine.ok(['host', 'stop']);
  await type();
  await client.insist('session.list', {}, { forMs: 30_000 });
  await write('.');
  await got('abcde.');
});

test('a file is edited in vim, with keys and the mouse', async () => {
  const file = join(machine.directory, 'notes');
  writeFileSync(file, 'one\ntwo\nthree\n');
  const vim = await drive('vim', ['vim', '-u', 'DEFAULTS', '-i', 'NONE', '-c', 'set mouse=a ttymouse=sgr', file]);
  await vim.shows('^three');
  await vim.call('mouse', { action: 'click', row: 1, col: 1 });
  await vim.keys('i', '!', 'Down', 'End');
  await vim.call('write', { data: '\n  pasted\n  text', paste: true });
  await vim.keys('Escape', ':', 'w', 'q', 'Enter');
  expect(await vim.call('wait', { exit: true })).toMatchObject({ met: true, exitCode: 0 });
  expect(readFileSync(file, 'utf8')).toBe('one\nt!wo\nthree\n  pasted\n  text\n');
});

test('a signal reaches the foreground job and spares the shell', async () => {
  const shell = await drive('signalled', ['bash', '--norc']);
  await shell.write(`sh -c 'echo up; exec sleep 600'; echo "code $?"\r`);
  await shell.shows('up$');
  expect(await machine.json(['signal', '-s', 'signalled', 'term'])).toMatchObject({ signal: 'SIGTERM' });
  await shell.shows('^code 143');
  await expect(shell.call('signal', { signal: 'NOPE' })).rejects.toThrow('is not a signal');
});

test('view --color shows the highlighted row, and hidden text stays hidden', async () => {
  const script = String.raw`printf 'one\n\033[7mtwo  \033[m\n\033[1;31m日\033[m\033[8mpin\033[m 👩‍💻\nend'; cat`;
  await (await drive('menu', sh(script), { cols: 20, rows: 4 })).shows('end');
  expect(await machine.ok(['view', '-s', 'menu', '--no-wait', '--color'])).toBe(
    '[20x4 cursor=(3,3)]\none\n\x1b[7mtwo  \x1b[0m\n\x1b[1;31m日\x1b[0m    👩‍💻\nend\n',
  );
});

test('view reads the scrollback, searches it, and reads from an offset', async () => {
  const script = String.raw`seq 100; echo a line that wraps; read x; printf '1%%\r100%%\n'; seq 5; cat`;
  const { call, shows, write } = await drive('long', sh(script), { cols: 12, rows: 4 });
  await shows('wraps');
  expect(await call('view', { scrollback: 2 })).toMatchObject({
    lines: ['98', '99', '100', 'a line that', 'wraps', ''],
    lineRows: [-2, -1, 0, 1, 2, 3],
  });
  expect((await call('view', { grep: 'that wraps' })).lines).toEqual(['a line that', 'wraps']);
  const flags = ['--no-wait', '--scrollback', '999', '--grep', '^(7|8|50)$', '--context', '1'];
  expect((await machine.json(['view', '-s', 'long', ...flags])).lines.join()).toBe('6,7,8,9,49,50,51');

  const { offset } = await write('go\r');
  await shows('^5\\n', offset);
  expect(await call('view', { since: offset })).toMatchObject({
    lines: ['go', '100%', '1', '2', '3', '4', '5'],
    truncated: false,
  });
  await expect(call('view', { since: 1e9 })).rejects.toThrow('past the end');
});

test('wait sees text that came and went, and with an offset only later text', async () => {
  const script = String.raw`echo old; read x; seq 30000; printf 'flash\r\033[K'; seq 30000; echo end; cat`;
  const { call, shows, write } = await drive('flood', sh(script));
  await shows('^old$');
  const { offset } = await write('\r');
  expect((await call('wait', { text: ['never', 'f.ash'], since: offset })).match).toEqual({
    pattern: 'f.ash',
    text: 'flash',
  });
  const end = await shows('^end\\n');
  expect(await call('wait', { text: ['old'], since: offset, timeoutMs: 0 })).toMatchObject({ reason: 'timeout' });
  expect(await call('wait', { text: ['end'], since: end.offset, timeoutMs: 0 })).toMatchObject({ reason: 'timeout' });
  await shows('^12345$', offset);
});

test('wait ends on absence, quiet and exit, and a time-out shows the screen', async () => {
  const script = String.raw`stty -echo; printf Loading; read x; printf '\r\033[KDone'; read x; exit 3`;
  const { call, shows, write } = await drive('loading', sh(script), { cols: 20, rows: 2 });
  await shows('Loading');
  expect(await machine.run(['wait', '-s', 'loading', '--gone', 'Load', '--timeout', '150'])).toMatchObject({
    code: 124,
    stdout: '[20x2 cursor=(0,7)]\nLoading\n\n',
    stderr: expect.stringContaining('waiting for /Load/ to go'),
  });
  const gone = call('wait', { gone: 'Load' });
  await write('\r');
  expect(await gone).toMatchObject({ met: true, reason: 'gone', lines: ['Done', ''] });
  expect(await call('wait', { settleMs: 20 })).toMatchObject({ met: true, reason: 'quiet' });

  const exit = call('wait', { exit: true });
  await write('\r');
  expect(await exit).toMatchObject({ met: true, exitCode: 3 });
  expect(await machine.error(['wait', '-s', 'loading', '--text', 'never'])).toMatchObject({
    exit: 1,
    code: 'session_ended',
    screen: { lines: ['Done', ''] },
  });
});

test.each(['bash', 'zsh', 'fish'])('in %s, wait --prompt outlasts a command that imitates a prompt', async (name) => {
  writeFileSync(join(machine.directory, '.zshrc'), '');
  const { call, shows, write } = await drive(name, [name]);
  expect(await call('wait', { prompt: true })).toMatchObject({ met: true });
  const { offset } = await write(String.raw`sh -c 'printf "fake\044 "; read x'` + '\r');
  await shows('fake\\$', offset);
  expect(await call('wait', { prompt: true, timeoutMs: 600 })).toMatchObject({ reason: 'timeout' });
  await write('\r');
  const result = await call('wait', { prompt: true });
  expect([result.reason, result.guessed]).toEqual(['prompt', undefined]);
});

test('in a shell with no marks, wait --prompt says that it guessed', async () => {
  const { call, write } = await drive('nested', ['bash', '--norc']);
  await call('wait', { prompt: true });
  await write('sh\r');
  expect(await call('wait', { prompt: true })).toMatchObject({ met: true, guessed: true });
});

test('a wait outlasts its host, and finds what came and went meanwhile', async () => {
  const script = String.raw`echo up; until [ -e go ]; do sleep 0.05; done; printf 'flash\r\033[K'; touch went; cat`;
  const { offset: from } = await (await drive('outage', sh(script))).shows('up');
  const waiting = client.insist('session.wait', { session: 'outage', text: ['flash'], from }, { forMs: 30_000 });
  await machine.ok(['host', 'stop']);
  writeFileSync(join(machine.directory, 'go'), '');
  await waitFor('the text to come and go', () => existsSync(join(machine.directory, 'went')));
  await machine.ok(['ls']);
  expect(await waiting).toMatchObject({ met: true, reason: 'text' });
});

test('an agent that is waiting or typing is told when a person takes over', async () => {
  const { call, shows } = await listener('shared');
  const agent = connectToHost(join(machine.home, 'host.sock'), { agent: 'robot' });
  machine.onClose(() => agent.close());
  const codeOf = (method, input) => agent.call(method, { session: 'shared', ...input }).catch(({ code }) => code);
  const waiting = codeOf('session.wait', { text: ['never'] });
  const typing = codeOf('session.write', { data: 'ab', delayMs: 20_000 });
  await shows('ready:a');
  await client.call('lease.take', { session: 'shared' });
  expect([await waiting, await typing]).toEqual(['taken_over', 'taken_over']);
  expect((await call('view')).lines[0]).toBe('ready:a');
});

test('an expression that would never end is stopped, and the host answers meanwhile', async () => {
  const { call, shows, write } = await drive('regex', sh(`echo ${'a'.repeat(60)}!; cat`));
  await shows('!');
  let stopped = false;
  const hopeless = call('view', { grep: '(a+)+$' }).finally(() => (stopped = true));
  await write('alive');
  await expect.poll(async () => (await call('view')).lines[1]).toBe('alive');
  expect(stopped).toBe(false);
  await expect(hopeless).rejects.toThrow('was stopped');
  await shows('(?i)ALIVE');
  await expect(call('wait', { text: ['('] })).rejects.toThrow('not a regular expression');
});
