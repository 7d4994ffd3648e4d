import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeTerminal } from '../support/describe-terminal.ts';
import { BASH, Stack } from '../support/stack.ts';
import { outputOf, sh, statusWhen } from '../support/view.ts';

const MENU = '\x1c';
const VIM = [
  'vim',
  '-u',
  'NONE',
  '-i',
  'NONE',
  '-N',
  '-n',
  '-c',
  'set mouse=a title | call setline(1, map(range(1, 20), "\'row \' . v:val"))',
];
const MESSY = sh(
  String.raw`stty -echo; printf '\033]2;theirs\007\033[?1h\033=\033[?2004h\033[?1003h\033[?1006h\033[?25l\033[5 q\033[3;9r\033[4h\033[3g\033[1;44mrow 1\033(0'; cat`,
);

let stack, guest;
beforeAll(async () => {
  stack = await Stack.onPostgres();
  guest = await stack.user('oncall', 'operator');
});
afterAll(() => stack?.close());

async function attached(args, wanted, options) {
  const terminal = stack.terminal(['attach', ...args], options);
  await terminal.shows(wanted);
  return terminal;
}

async function echoing(name) {
  await stack.session(name, sh('stty raw -echo; printf ready:; cat -v'));
  await stack.shows(name, 'ready:');
}

/** Waits until a terminal shows exactly the session's screen, with nothing of ptyline's over it. */
const showsSession = (terminal, session) =>
  expect
    .poll(
      async () =>
        terminal.text === (await stack.owner.call('session.view', { session })).lines.join('\n') || terminal.text,
    )
    .toBe(true);

test("the history goes into the terminal's own scrollback, under what was there", async () => {
  await stack.session('history', sh('seq 300; cat'));
  await stack.shows('history', '300');
  const terminal = stack.program([
    'sh',
    '-c',
    'echo before; exec "$@"',
    'sh',
    process.execPath,
    stack.bin,
    'attach',
    'history',
  ]);
  await terminal.shows(/^278\n[^]*^300 +history is being recorded\.$/m);
  await showsSession(terminal, 'history');
  expect(terminal.xterm.buffer.active.type).toBe('normal');
  expect(terminal.history.filter(Boolean)).toEqual([
    'before',
    ...Array.from({ length: 300 }, (_, index) => String(index + 1)),
  ]);
});

describe('the terminal is left as it was found', () => {
  const endings = {
    menu: (terminal) => terminal.type(`${MENU}d`),
    SIGTERM: (terminal) => process.kill(Number(/pid=(\d+)/.exec(terminal.raw)[1]), 'SIGTERM'),
    stop: (_terminal, session) => stack.owner.call('session.stop', { session }),
  };
  test.each([
    ['menu', 'vim', 'same'],
    ['SIGTERM', 'vim', 'same'],
    ['stop', 'vim', 'same'],
    ['menu', 'messy', 'same'],
    ['stop', 'messy', 'same'],
    ['menu', 'messy', 'other'],
    ['stop', 'vim', 'other'],
  ])('after %s, from %s, at the %s size', async (ending, program, size) => {
    const name = `${ending}-${program}-${size}`;
    await stack.session(name, program === 'vim' ? VIM : MESSY, size === 'other' ? { cols: 70 } : {});
    await stack.shows(name, 'row 1');
    const terminal = stack.program(BASH);
    const state = () => ({ ...describeTerminal(terminal.xterm), rows: null, cursor: null });
    terminal.type(String.raw`printf '\e]2;mine\a'; before=$(stty -g); echo "set"up` + '\r');
    await terminal.shows(/^setup\n\$/m);
    const found = state();
    terminal.type(
      `sh -c 'echo pid=$$; exec "$@"' sh ${process.execPath} ${stack.bin} attach ${name} ${size === 'other' ? '--read-only' : ''}; echo "code $?"; [ $before = $(stty -g) ] && echo "same"stty\r`,
    );
    await terminal.shows('row 1');
    await endings[ending](terminal, name);
    await terminal.shows(/^code 0\nsamestty\n\$/m);
    expect(state()).toEqual(found);
    expect(terminal.text).toMatch(
      ending === 'stop' ? new RegExp(`^\\[${name} `, 'm') : `[detached from ${name}; it keeps running]`,
    );
  });
});

test('two people ask, decline and grant over vim, and the screen is right afterwards', async () => {
  await stack.session('pair', VIM);
  const holder = await attached(['pair'], 'row 20');
  const asker = await attached(['pair'], 'You are watching. owner has control.', guest);
  asker.type('dd');
  await asker.shows(/^ owner has control\. Ctrl-\\ then r asks for it/m);

  asker.type(`${MENU}r`);
  await holder.shows('oncall asks for control. Ctrl-\\ to answer.');
  expect(holder.bells).toBe(1);
  holder.type(MENU);
  await holder.shows('oncall asks for control: y accept  n decline');
  holder.type('n');
  await asker.shows('Your request was not granted.');

  asker.type(`${MENU}r`);
  await holder.shows('oncall asks for control. ');
  holder.type(`${MENU}y`);
  await Promise.all([asker.shows('You have control.'), holder.shows('oncall has control. You are watching.')]);
  expect([holder.bells, asker.bells]).toEqual([3, 1]);
  asker.type('Aedited\x1b');
  await holder.shows('row 1edited');
  await Promise.all([showsSession(holder, 'pair'), showsSession(asker, 'pair')]);
  await expect
    .poll(() => JSON.stringify(describeTerminal(holder.xterm)) === JSON.stringify(describeTerminal(asker.xterm)))
    .toBe(true);

  holder.type(`${MENU}t`);
  await asker.shows('owner has control. You are watching.');
  holder.type(`${MENU}r`);
  await statusWhen(stack.owner, 'pair', ({ controller }) => controller === null);
});

test('the lease commands hand control over', async () => {
  await echoing('commands');
  await attached(['commands'], 'ready:');
  expect(await stack.error(['write', '-s', 'commands', 'x'], guest)).toMatchObject({
    code: 'lease_held',
    message: expect.stringContaining('owner has control'),
    exit: 1,
  });
  expect(await stack.error(['lease', 'take', '--force', '-s', 'commands'], guest)).toMatchObject({ code: 'forbidden' });
  for (const [answer, code] of [
    ['deny', 1],
    ['grant', 0],
  ]) {
    const waiting = stack.spawn(['lease', 'request', '--wait', '-s', 'commands'], guest);
    await statusWhen(stack.owner, 'commands', ({ requests }) => requests.length > 0);
    await stack.ok(['lease', answer, 'oncall', '-s', 'commands']);
    expect(await waiting.done).toBe(code);
  }
  expect(await stack.ok(['lease', 'take', '--force', '-s', 'commands'])).toBe('You have control of commands.\n');
  expect(await stack.ok(['lease', 'grant', 'oncall', '--for', '1s', '-s', 'commands'])).toBe(
    'oncall has control of commands.\n',
  );
  await statusWhen(stack.owner, 'commands', ({ controller }) => controller?.name === 'owner');
});

test.each([
  ['twice', [], `a${MENU}${MENU}b`, 'a^\\b'],
  ['changed', ['--menu-key', 'ctrl-]'], `a${MENU}\x1d\x1db`, 'a^\\^]b'],
  ['off', ['--menu-key', 'none'], `a${MENU}db`, 'a^\\db'],
])('the menu key, %s', async (name, flags, keys, received) => {
  await echoing(name);
  (await attached([name, ...flags], 'ready:')).type(keys);
  await stack.shows(name, /b$/m);
  expect(String(await outputOf(stack.owner, name))).toBe(`ready:${received}`);
});

test('an observer of another size sees the part with the cursor, and all of it once the sizes agree', async () => {
  await stack.session('cropped', sh(`seq 100; printf '${'x'.repeat(60)}\\nend'; cat`));
  await stack.shows('cropped', 'end');
  const terminal = await attached(['cropped', '--read-only'], 'end', { cols: 40, rows: 10 });
  await expect
    .poll(() => terminal.lines)
    .toEqual(['93', '94', '95', '96', '97', '98', '99', '100', 'x'.repeat(40), 'end']);
  terminal.resize(80, 24);
  await showsSession(terminal, 'cropped');
  await expect
    .poll(() => terminal.history.filter((row) => /^\d+$/.test(row)))
    .toEqual(Array.from({ length: 100 }, (_, index) => String(index + 1)));
});

test("the session follows its controller's size, and observers follow the session", async () => {
  await stack.session('sized');
  const controller = await attached(['sized'], '$', { cols: 100, rows: 30 });
  const observer = await attached(['sized'], '$', { ...guest, cols: 100, rows: 30 });
  for (const [cols, rows] of [
    [60, 20],
    [120, 40],
    [100, 30],
  ]) {
    controller.resize(cols, rows);
    await statusWhen(stack.owner, 'sized', (status) => status.cols === cols && status.rows === rows);
    controller.type('stty size\r');
    await Promise.all([controller, observer].map((terminal) => terminal.shows(`${rows} ${cols}\n$`)));
  }
  await Promise.all([showsSession(controller, 'sized'), showsSession(observer, 'sized')]);
  expect([controller, observer].map(({ xterm }) => xterm.buffer.active.type)).toEqual(['normal', 'normal']);
});

test("a program that asks for the background gets the controller's", async () => {
  await stack.session(
    'theme',
    sh(String.raw`stty raw -echo; printf ready:; head -c 1 >/dev/null; printf '\033]11;?\007'; cat -v`),
  );
  await stack.shows('theme', 'ready:');
  const terminal = stack.terminal(['attach', 'theme']);
  terminal.xterm.parser.registerOscHandler(11, () => (terminal.type('\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\'), true));
  await terminal.shows('ready:');
  terminal.type('x');
  await terminal.shows('^G');
  expect(terminal.lines[0]).toBe('ready:^[]11;rgb:fdfd/f6f6/e3e3^G');
});

test('new attaches to a running name, and a session cannot be attached from inside itself', async () => {
  const { pid } = await stack.session('again');
  const terminal = stack.terminal(['new', 'again']);
  await terminal.shows('$');
  terminal.type(`echo pid $$; PTYLINE_HOME=${stack.home} ${process.execPath} ${stack.bin} attach again\r`);
  await terminal.shows('This terminal is inside again');
  expect(terminal.text).toContain(`pid ${pid}`);
});

test('a program that ends at once still leaves all its output and its exit code', async () => {
  const terminal = stack.terminal(['new', 'brief', '--', ...sh('seq 100; exit 4')]);
  await terminal.shows('[brief exited with code 4]');
  expect(terminal.history.filter(Boolean)).toEqual([
    ...Array.from({ length: 100 }, (_, index) => String(index + 1)),
    '[brief exited with code 4]',
  ]);
  const later = await attached(['brief'], '[brief exited with code 4]', { cols: 50, rows: 30 });
  expect(later.text).toContain('99\n100\n[brief');
});

test('a menu that is open through scrolling output and a resize doubles no line', async () => {
  await stack.session('busy', sh('stty -echo; echo 0; read x; seq 200; read x; seq 201 400; cat'));
  const terminal = await attached(['busy'], /^0/m);
  terminal.type(MENU);
  await terminal.shows('d detach');
  await stack.owner.call('session.write', { session: 'busy', data: '\r' });
  await terminal.shows('200');
  terminal.resize(78, 15);
  await statusWhen(stack.owner, 'busy', ({ rows }) => rows === 15);
  await stack.owner.call('session.write', { session: 'busy', data: '\r' });
  await terminal.shows('400');
  terminal.type('\x1b');
  await showsSession(terminal, 'busy');
  // In shrinking, the terminal itself moves the two rows that the menu covers into its scrollback, out of anyone's reach.
  const expected = Array.from({ length: 401 }, (_, index) => String(index)).toSpliced(
    178,
    2,
    expect.stringContaining('d detach'),
    expect.stringContaining('control: owner'),
  );
  expect(terminal.history.filter(Boolean)).toEqual(expected);
});

test("an observer's scrollback has each line once after the session has had another size", async () => {
  await stack.session('steady', sh('stty -echo; seq 60; read x; seq 61 70; cat'));
  await stack.shows('steady', '60');
  const terminal = await attached(['steady', '--read-only'], '60');
  for (const [cols, type] of [
    [70, 'alternate'],
    [80, 'normal'],
  ]) {
    await stack.owner.call('session.resize', { session: 'steady', cols, rows: 24 });
    await terminal.shows(({ xterm }) => xterm.buffer.active.type === type);
  }
  await stack.owner.call('session.write', { session: 'steady', data: '\r' });
  await terminal.shows('70');
  await showsSession(terminal, 'steady');
  expect(terminal.history.filter(Boolean)).toEqual(Array.from({ length: 70 }, (_, index) => String(index + 1)));
});
