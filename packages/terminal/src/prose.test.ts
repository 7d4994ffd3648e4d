import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Prose } from './prose.ts';

function format(pieces: string[], cols = 20, colour = false): string {
  const prose = new Prose({ cols, colour });
  return pieces.map((piece) => prose.add(piece)).join('') + prose.end();
}

test('wraps by cells, hangs list items, and leaves code and long words whole', () => {
  const answer = [
    '\n## Why\n\n\nThe file is not there, so it failed.',
    '- one two three four five six',
    '日本語のテキストは空白なしで折り返します',
    'see https://example.com/a/long/path',
    '```sh\nls **/*.js | grep -v  node_modules\n```\n\n',
  ];
  expect(format([answer.join('\n')]).split('\n')).toEqual([
    ...['Why', '', 'The file is not', 'there, so it failed.', '• one two three four', '  five six'],
    ...['日本語のテキストは空', '白なしで折り返します', 'see', 'https://example.com/a/long/path'],
    ...['  ls **/*.js | grep -v  node_modules', ''],
  ]);
});

test('styles bold and code, and keeps the stars of a glob', () => {
  expect(format(['**No** `a*b` src/**/x *.txt 2**3'], 80, true)).toBe(
    '\x1b[0;1mNo \x1b[0;36ma*b \x1b[0msrc/**/x *.txt 2**3\n',
  );
});

test('shows the first token at once', () => {
  expect(new Prose({ cols: 80, colour: true }).add('The fi')).toBe('The fi');
});

test('gives the same text however it is cut, with no control but its own styles', () => {
  const parts = ['`', '```', '~~~', '*', '**', '\n', ' ', '#', '- ', '1.', '>', '|', 'word', '界', '😀', '\t', '_'];
  const hostile = ['\x1b[2J', '\x1b]52;c;eA==\x07', '\r', '\x9b', '\u202e', '\u200f', '\b'];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...parts, ...hostile), { maxLength: 60, size: 'max' }), (pieces) => {
      const whole = format([pieces.join('')], 40, true);
      expect(format(pieces.join('').split(''), 40, true)).toBe(whole);
      expect(whole.replace(/\x1b\[[\d;]*m|\n/g, '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }),
    { numRuns: 500 },
  );
});
