import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scanner } from './scanner.ts';

const bytes = (text) => new TextEncoder().encode(text);

function scan(chunks, scanner = new Scanner()) {
  const seen = { all: '', sequences: [] };
  const tokens = {
    text: (text) => (seen.all += text),
    sequence: (sequence) => (seen.sequences.push(sequence), (seen.all += sequence)),
  };
  for (const chunk of chunks) scanner.push(typeof chunk === 'string' ? bytes(chunk) : chunk, tokens);
  return seen;
}

test('a new scanner that is given what was unfinished goes on as the old one would', () => {
  const piece = fc.constantFrom(
    'a',
    '€',
    '😀',
    '\x1b',
    '[',
    ']',
    'P',
    '\\',
    '1;',
    '?',
    'm',
    'h',
    ' ',
    '\x07',
    '\r',
    '\x18',
    '\x05',
    '\x9b',
    '\x9c',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), fc.nat(), (pieces, at) => {
      const stream = bytes(pieces.join(''));
      const cut = at % (stream.length + 1);
      const first = new Scanner();
      expect(scan([stream.subarray(0, cut)], first).all + scan([first.unfinished, stream.subarray(cut)]).all).toBe(
        scan([stream]).all,
      );
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('a control inside a sequence acts first, and cannot hide the sequence', () => {
  expect(scan(['\x1b[6\rn'])).toEqual({ all: '\r\x1b[6n', sequences: ['\x1b[6n'] });
});

test('ENQ, C1 controls and cancelled sequences are dropped', () => {
  expect(scan(['a\x05\x9b\x1b[1\x18\x1b]0;x\x1ab']).all).toBe('ab');
});

test.each(['\x1b[', '\x1b]0;', '\x1b]52;c;', '\x1bP', '\x1b_'])(
  'what it holds of an endless %j is bounded, and text follows its end',
  (start) => {
    const scanner = new Scanner();
    scan([start, ...Array(20).fill('1'.repeat(65_536))], scanner);
    expect(scanner.unfinished.length).toBeLessThan(10_000);
    expect(scan(['\x1b\\after'], scanner).all.endsWith('after')).toBe(true);
  },
);
