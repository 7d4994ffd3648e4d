import { expect, test } from 'vitest';
import { plainText, unfinishedBytes } from './plain-text.ts';

const bytes = (text: string): Uint8Array => new TextEncoder().encode(text);
const render = (text: string): Promise<string> => plainText(bytes(text), { cols: 20, rows: 5 });

test.each([
  ['colours, titles and links', '\x1b]0;title\x07\x1b[1;31ma\x1b[m\t\x1b]8;;x\x1b\\b\x1b]8;;\x1b\\\r\n', 'a\tb\n'],
  ['a progress bar', 'get  1%\rget 50%\r\x1b[Kdone\r\n', 'done\n'],
  ['a clear', '\x1b[H\x1b[2J\x1b[3J', ''],
  ['a line wiped with spaces', 'working\r       \rok\r\n', 'ok\n'],
  ['several bars', 'a 0\r\nb 0\r\n\x1b[2Aa 9\r\nb 9\r\n', 'a 9\nb 9\n'],
  ['a wrapped line', `-\b${'word '.repeat(10)}end\r\n`, `${'word '.repeat(10)}end\n`],
  ['a wide character at the edge', `-\b${'x'.repeat(19)}漢字\r\n`, `${'x'.repeat(19)}漢字\n`],
  ['blank lines and a question', '-\b \r\n\r\nName? ', '\n\nName? '],
  ['a full-screen program that has left', 'a\r\n\x1b[?1049h\x1b[Hmenu\x1b[?1049lb\r\n', 'a\nb\n'],
  ['one that is still there', 'a\r\n\x1b[?1049h\x1b[Hmenu', 'a\nmenu'],
])('%s', async (_name, output, text) => {
  expect(await render(output)).toBe(text);
});

test('no redrawn line is lost, however far it has scrolled', async () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `${index} ${'x'.repeat(index % 50)}.`);
  expect(await render(lines.map((line) => `-\r${line}\r\n`).join(''))).toBe(`${lines.join('\n')}\n`);
});

test('half a character or sequence is left for later', () => {
  expect([bytes('a€').subarray(0, 3), bytes('a\x1b[3'), bytes('a\x1b[m€')].map(unfinishedBytes)).toEqual([2, 3, 0]);
});
