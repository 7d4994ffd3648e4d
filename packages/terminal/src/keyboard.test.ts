import { expect, test } from 'vitest';
import { headlessScreen } from './headless.ts';
import { keystrokes, parseKey } from './key-names.ts';
import { encodeKey } from './keyboard.ts';
import { encodeMouse } from './mouse.ts';

function modesAfter(output) {
  const screen = headlessScreen({ cols: 300, rows: 24 }, 0);
  screen.write(Buffer.from(output));
  return screen.inputModes;
}

const press = (names, output = '') => names.split(' ').map((name) => encodeKey(parseKey(name), modesAfter(output)));

test.each([
  ['Enter return CR', '\r'],
  ['Escape ESC ^[ Ctrl-[', '\x1b'],
  ['Backspace bs ^?', '\x7f'],
  ['Ctrl-C C-c ^C ^c ctrl+c CTRL-c', '\x03'],
  ['^@ Ctrl-Space', '\0'],
  ['^\\ C-\\', '\x1c'],
  ['^^', '\x1e'],
  ['^_ Ctrl-/', '\x1f'],
  ['A Shift-a', 'A'],
  ['^ Shift-6', '^'],
  ['+ Shift-=', '+'],
  ['Alt-x M-x alt+x', '\x1bx'],
  ['Alt-X Alt-Shift-x', '\x1bX'],
  ['Alt--', '\x1b-'],
  ['Ctrl-Alt-d', '\x1b\x04'],
  ['Shift-Tab', '\x1b[Z'],
  ['Delete del', '\x1b[3~'],
  ['PageDown PGDN', '\x1b[6~'],
  ['Ctrl-Right', '\x1b[1;5C'],
  ['F1', '\x1bOP'],
  ['f5', '\x1b[15~'],
  ['Shift-F12', '\x1b[24;2~'],
  ['É', 'É'],
  ['👩‍💻', '👩‍💻'],
])('%s send %j', (names, bytes) => expect(new Set(press(names))).toEqual(new Set([bytes])));

test.each(['', 'Entr', 'F13', 'Ctrl-', 'Ctrl-Foo', 'ab', 'constructor'])('%j is no key', (name) =>
  expect(parseKey(name)).toBeNull(),
);

test.each([
  ['', 'Up Home KP1 Shift-Enter', ['\x1b[A', '\x1b[H', '1', '\r']],
  ['\x1b[?1h', 'Up Home Shift-Up', ['\x1bOA', '\x1bOH', '\x1b[1;2A']],
  ['\x1b[?1h\x1bc', 'Up', ['\x1b[A']],
  ['\x1b=', 'KP1 KPEnter 1', ['\x1bOq', '\x1bOM', '1']],
  ['\x1b[20h', 'Enter', ['\r\n']],
  ['\x1b[>4;1m', 'Ctrl-c Ctrl-Enter', ['\x03', '\x1b[27;5;13~']],
  ['\x1b[>4;2m', 'Ctrl-c A Shift-Enter', ['\x1b[27;5;99~', 'A', '\x1b[27;2;13~']],
  ['\x1b[>1u', 'Escape Ctrl-c Enter Shift-Enter A', ['\x1b[27u', '\x1b[99;5u', '\r', '\x1b[13;2u', 'A']],
  ['\x1b[>11u', 'a', ['\x1b[97u\x1b[97;1:3u']],
  ['\x1b[>1u\x1b[<u', 'Escape', ['\x1b']],
])('after %j, %s follow the modes', (output, names, bytes) => expect(press(names, output)).toEqual(bytes));

test('typing keeps characters and sequences whole', () => {
  const strokes = ['a', '€', '\x1b[1;5A', '\x1bOP', '\x1bf', '😀', '\x1b'];
  expect(keystrokes(Buffer.from(strokes.join(''))).map(String)).toEqual(strokes);
});

test.each([
  ['', {}, 'unwanted'],
  ['\x1b[?1000h', {}, '\x1b[M %#\x1b[M#%#'],
  ['\x1b[?1000h', { col: 222 }, '\x1b[M \xff#\x1b[M#\xff#'],
  ['\x1b[?1000h', { col: 223 }, 'out of reach'],
  ['\x1b[?9h', {}, '\x1b[M %#'],
  ['\x1b[?1002;1006h', { button: 'right', ctrl: true }, '\x1b[<18;5;3M\x1b[<18;5;3m'],
  ['\x1b[?1000;1006h', { button: 'down' }, '\x1b[<65;5;3M'],
  ['\x1b[?1000;1015h', {}, '\x1b[32;5;3M\x1b[35;5;3M'],
  ['\x1b[?1000;1005h', { button: 'up', col: 223 }, '\x1b[M`\xc4\x80#'],
  ['\x1b[?1049;1h', { button: 'up' }, '\x1bOA'],
  ['', { button: 'up' }, 'unwanted'],
])('after %j, the mouse with %j sends %j', (output, act, wanted) => {
  const click = { button: 'left', row: 2, col: 4, ctrl: false, alt: false, shift: false };
  const report = encodeMouse({ ...click, ...act }, modesAfter(output));
  expect(typeof report === 'string' ? report : Buffer.from(report).toString('latin1')).toBe(wanted);
});
