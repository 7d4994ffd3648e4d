import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Keyboard, parseMenuKey } from './keyboard.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function typed(...chunks) {
  const seen = { input: '', menu: [], traits: null };
  const keyboard = new Keyboard(parseMenuKey('ctrl-\\'), {
    input: (bytes) => (seen.input += bytes),
    menuOpened: () => seen.menu.push('open'),
    menuKey: (key) => (seen.menu.push(key), false),
    traits: (traits) => (seen.traits = traits),
  });
  for (const chunk of chunks) keyboard.push(Buffer.from(chunk, 'latin1'));
  seen.atOnce = seen.input;
  vi.runAllTimers();
  return seen;
}

const splits = (text, from = 1) =>
  Array.from({ length: text.length - from }, (_, index) => [text.slice(0, from + index), text.slice(from + index)]);

test.each([
  ['plain', '\x1c', 'd'],
  ['kitty', '\x1b[92;5u', '\x1b[100u'],
  ['kitty with Num Lock', '\x1b[92;133u', '\x1b[100;129u'],
  ['kitty with releases', '\x1b[92;5:1u', '\x1b[92;5:3u\x1b[57442;1:3u\x1b[100;1:1u'],
  ['modifyOtherKeys', '\x1b[27;5;92~', 'd'],
])('the menu key works in the %s encoding, and twice it is sent as it came', (_name, key, d) => {
  expect(typed(`a${key}`, d)).toMatchObject({ input: 'a', menu: ['open', 'd'] });
  expect(typed(key, key, 'b').input).toBe(`${key}b`);
});

test('other keys pass at once and unchanged', () => {
  for (const keys of ['\x1b', '\x1b[', '\x1b]', '\x1b[A', '\x1b[92;7u', '\x1b[<0;1;1M', '\xff\xc3\xa9\0'])
    expect(typed(keys)).toMatchObject({ atOnce: keys, menu: [] });
});

test('a focus or mouse report does not close the menu', () => {
  for (const report of ['\x1b[O', '\x1b[<35;1;1M', '\x1b[MCyn', '\x1b[35;1;1M'])
    expect(typed('\x1c', report, 'd')).toMatchObject({ input: '', menu: ['open', 'd'] });
});

test('a paste opens no menu, and wherever it is split the menu key works again after it', () => {
  const paste = '\x1b[200~a\x1cd\x1b[201~';
  for (const parts of splits(paste, 6))
    expect(typed(...parts, '\x1cd')).toMatchObject({ input: paste, menu: ['open', 'd'] });
});

test('pasted text cannot end its own bracket, wherever the paste is split', () => {
  for (const text of ['a\x1b[201~\rb', '\x1b[20\x1b[201~1~\rb']) {
    for (const parts of splits(`\x1b[200~${text}\x1b[201~`, 6))
      expect(typed(...parts).input.split('\x1b[201~')).toEqual([expect.stringMatching(/\rb$/), '']);
  }
});

test("the terminal's replies are learnt, and never typed", () => {
  for (const parts of splits('\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\', 3))
    expect(typed('a\x1b[?0u', ...parts, 'b')).toMatchObject({
      input: 'ab',
      traits: { background: '#fdf6e3', kittyKeyboard: true },
    });
});

test('a key that cannot be the menu key is a usage error', () => {
  expect(() => parseMenuKey('x')).toThrow('cannot be the menu key');
});
