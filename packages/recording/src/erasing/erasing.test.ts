import { headlessScreen } from '@ptyline/terminal/headless';
import { describe, expect, it } from 'vitest';
import type { Entry } from '../entries.ts';
import { concealText } from './concealing.ts';
import { Eraser } from './eraser.ts';
import { maskInPlace } from './stream.ts';

const TEXT = 'hunterQ2-zébra-908';

/** Each of `reads` is a part of its own. */
async function erased(reads: string[], text = TEXT, unfinished = false): Promise<string> {
  let cursor = 0;
  const parts = reads.map((read) => {
    const data = Buffer.from(read);
    const entry: Entry = { type: 'output', cursor, offset: cursor, time: 0, data };
    cursor += data.length;
    return { entries: [entry], changed: false, data, read };
  });
  let stored = '';
  for await (const joined of maskInPlace(parts, new Eraser({ text }), unfinished))
    for (const { changed, data, read } of joined) stored += changed ? data.toString() : read;
  return stored;
}

describe('a text that was typed', () => {
  const keys = (typed: string, after: string): string => [...typed].map((key) => `«${key}»${after}`).join('');
  it.each([
    ['with an error, in bash', '$ echo «hunterQ2-z»x\b\x1b[K«ébra-908»\r\n'],
    ['with two errors, in zsh', '% e\becho «h»ii\b \b\b \b«unterQ2-zébra-9» \r\x1b[K«0»\r«08» -v\r\r\n'],
    [
      'over a wrap, in fish',
      '\x1b[36m«hunterQ2-z»\x1b[A\r\r\n\x1b[C«ébra-908»\x1b[A\r\r\n\x1b[C\x1b[31m«ébra-908»\r\n',
    ],
    ['under a suggestion, in fish', `echo \r\x1b[5C${keys(TEXT, '\x1b[90mmaybe\r\x1b[9C')}\r\n`],
    [
      'and coloured again, in fish',
      `${keys('hun', '\r\x1b[9C')}\x1b[8D\x1b[34mecho \x1b[36m«hun»\r${keys('terQ2-zébra-908', '\r\x1b[9C')}\r\n`,
    ],
  ])('%s is masked, however it was read', async (_, marked) => {
    const printed = marked.replace(/[«»]/g, '');
    const masked = marked.replace(/«(.*?)»/g, (_whole, piece: string) => '*'.repeat(Buffer.byteLength(piece)));
    expect(await erased([printed])).toBe(masked);
    expect(await erased([...printed])).toBe(masked);
  });

  it.each([
    ['lines', '1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7\r\n8\r\n'],
    ["a full-screen program's cells", [...'12345678'].map((digit) => `\x1b[${digit};1H${digit}\rPID\b`).join('')],
    ['a progress bar', [...'12345678'].map((digit) => `${digit}0% done\r`).join('')],
    ['a text that was given up', '$ 1234x\b\x1b[K56\r\n'],
  ])('is not spelled by %s', async (_, printed) => expect(await erased([printed], '12345678')).toBe(printed));

  it('leaves a live screen, though the editor wrapped it by moving the cursor', () => {
    const screen = headlessScreen({ cols: 12, rows: 4 }, 10);
    screen.write(Buffer.from('$ hunterQ2-z\r\nébra-908 ok'));
    concealText(screen, new Eraser({ text: TEXT }));
    expect(Buffer.from(screen.keyframe('full')).toString()).toMatch(/\$ \*{10}.*\*{8} ok/s);
  });
});

it('masks the start of a text at the end of what a host has uploaded so far', async () => {
  expect(await erased(['key hunter'], TEXT, true)).toBe('key ******');
  expect(await erased(['key hun'], TEXT, true)).toBe('key hun');
  expect(await erased(['key hunter'])).toBe('key hunter');
});
