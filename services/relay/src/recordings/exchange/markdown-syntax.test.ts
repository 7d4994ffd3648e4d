import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { block, code, prose } from './markdown-syntax.ts';

const PIECES = [
  ...['`', '```', '~~~', '*', '_', '\\', ' ', '    ', '\t', '\n', '\r', '\n\n', '# ', '- ', '> ', '|', '&amp;', 'a'],
  ...['<script>', '</code>', '<!--', '![x](y)', '[x]: y', 'https://example.com', 'www.example.com', 'a@example.com'],
];
const text = fc.array(fc.constantFrom(...PIECES), { minLength: 1 }).map((pieces) => pieces.join(''));

test("anyone's text adds no element to the page", () => {
  fc.assert(
    fc.property(text, text, text, (a, b, c) => {
      const html = marked.parse(`- x ${prose(a)} x ${code(b)} x\n${block(c, '  ')}- last\n`);
      const tags = html.match(/(?<=<)\/?[!\w]+/g).filter((tag) => !/^\/?p$/.test(tag));
      expect(tags.join(' ')).toBe('ul li code /code pre code /code /pre /li li /li /ul');
    }),
    { seed: 4, numRuns: 500 },
  );
});

test('ordinary text stays readable, and what hides is shown', () => {
  expect([prose('on-call said: no (twice).'), code('echo `id`'), code('a\u202eb'), block('\x1b[2J\n\tb', '')]).toEqual([
    'on-call said: no (twice).',
    '`` echo `id` ``',
    '`a\\u202eb`',
    '```text\n\\x1b[2J\n\tb\n```\n',
  ]);
});
