import { expect, test } from 'vitest';
import { keysBetween } from './edits.ts';

test.each([
  ['a letter', ' ech', ' echo', 'o'],
  ['nothing', ' ls', ' ls', ''],
  ['a deleted word', ' git sta', ' git ', '<<<'],
  ['a suggestion', ' teh', ' the ', '<<he '],
  ['a change in the middle', ' ac', ' abc', '<bc'],
  ['Backspace with nothing typed', ' ', '', '<'],
  ['an emoji, which is one character', ' a🙂', ' a🙃', '<🙃'],
  ['a syllable that grows', ' 하', ' 한', '<한'],
  ['an added mark', ' e', ' e\u0301', '\u0301'],
  ['a removed mark, which goes with its letter', ' e\u0301', ' e', '<e'],
  ['a no-break space and a new line', ' ', ' a\u00a0b\n', 'a b\r'],
])('%s', (_what, before, after, keys) => {
  expect(keysBetween(before, after)).toBe(keys.replaceAll('<', '\x7f'));
});
