import { expect, test } from 'vitest';
import { readLink } from './invitations.ts';

test.each([
  'https://example.com/term/join#Ab3',
  ' <https://example.com/term/join#Ab3>\n',
  '"https://example.com/term/join#Ab3".',
  'example.com/term/join/#Ab3',
  'https://example.com/term/join?utm_source=chat#Ab3',
  'https://example.com/term/join%23Ab3',
  'https://example.com/term/join\\#Ab3',
  'https://example.com/term/join#A\n b3',
])('%j is read', (text) => expect(readLink(text)).toEqual({ url: 'https://example.com/term', secret: 'Ab3' }));

test('a link that is cut short, or of another kind, is refused with what to do', () => {
  expect(() => readLink('https://example.com/join')).toThrow('all that follows the #');
  expect(() => readLink('https://example.com/join#')).toThrow('all that follows the #');
  expect(() => readLink('https://example.com/invite#ab3')).toThrow('ptyline login');
});
