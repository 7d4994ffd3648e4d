import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MarkSplitter } from './marks.ts';

const SECRET = 'fedcba9876543210';
const mark = (payload, end = '\x07') => `\x1b]7770;${SECRET};${payload}${end}`;

function split(...chunks) {
  const result = { output: '', marks: [] };
  const splitter = new MarkSplitter(SECRET, {
    output: (data) => (result.output += data),
    mark: (payload) => result.marks.push(String(payload)),
  });
  for (const chunk of chunks) splitter.push(Buffer.from(chunk));
  return result;
}

const chunked = (text, sizes) => {
  const chunks = [];
  for (let at = 0; at < text.length; at += chunks.at(-1).length)
    chunks.push(text.slice(at, at + sizes[chunks.length % sizes.length]));
  return chunks;
};
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

test('at any split, marks come out whole and other output passes as it is', () => {
  const plain = fc.constantFrom('text', '\x1b', '\x1b[m', '\x1b]77', '\x1b]7770;fedx;A\x07', '\x1b]133;A\x07', '\x07');
  fc.assert(
    fc.property(
      fc.array(fc.oneof(plain, fc.record({ payload: fc.constantFrom('', 'A', 'D;0') }))),
      sizes,
      (parts, cuts) => {
        const { output, marks } = split(
          ...chunked(`${parts.map((part) => (typeof part === 'string' ? part : mark(part.payload))).join('')}.`, cuts),
        );
        expect(marks).toEqual(parts.flatMap((part) => part.payload ?? []));
        // What had been passed on of a mark's public start is cancelled.
        expect(output.replace(/\x1b(\](7(7(7(0;?)?)?)?)?)?\x18/g, '')).toBe(
          `${parts.filter((part) => typeof part === 'string').join('')}.`,
        );
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test('the secret gets out neither from a mark that is cut short nor from one inside another', () => {
  const part = fc.constantFrom(
    'text',
    mark('A'),
    mark('B', ''),
    mark('C', '\x1b\\'),
    '\x1b]7770;',
    `\x1b]7770;${SECRET}`,
    '\x07',
  );
  fc.assert(
    fc.property(fc.array(part), sizes, (parts, cuts) => {
      expect(JSON.stringify(split(...chunked(parts.join(''), cuts)))).not.toContain(SECRET);
    }),
    { seed: 2, numRuns: 2000 },
  );
});

test('a lone ESC is not held back', () => {
  expect(split('a\x1b').output).toBe('a\x1b');
});

test('a mark that never ends stops swallowing output', () => {
  const { output, marks } = split(mark('', ''), ...Array(5).fill('x'.repeat(65_536)), 'after');
  expect([output.endsWith('after'), output.includes(SECRET), marks]).toEqual([true, false, []]);
});
