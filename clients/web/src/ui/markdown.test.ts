import type { Tokens } from 'marked';
import { expect, test } from 'vitest';
import { offerOf } from '../assistant/commands.ts';
import { blocksOf, codeOf, proseOf, spoken, targetOf } from './markdown.ts';

const offer = (markdown: string) => offerOf(codeOf(blocksOf(markdown)[0] as Tokens.Code));

test('HTML and definitions stay text, and controls show as escapes', () => {
  const text = '<script>alert(1)</script> <!-- note -->\n\n[a]: b';
  expect(spoken(blocksOf(text))).toBe(text.replace('\n\n', '\n'));
  expect(proseOf('a &amp;&amp; b\u202e\x1b\n')).toBe('a && b\\u202e\\x1b\n');
  expect(blocksOf('>'.repeat(20_000))).toHaveLength(1);
});

test('only a web address is a link, and it names its host unless its text does', () => {
  for (const href of ['javascript:alert(1)', 'data:text/html,x', '/s/1', '//example.com', 'https://a@example.com'])
    expect(targetOf({ href, text: 'x' })).toBeNull();
  expect(targetOf({ href: 'https://example.com', text: 'https://example.com' })?.host).toBeNull();
  expect(targetOf({ href: 'https://example.net/x', text: 'https://example.com' })?.host).toBe('example.net');
  expect(targetOf({ href: 'https://\u0435xample.com', text: 'https://\u0435xample.com' })?.host).toMatch(/^xn--/);
});

test('a growing text keeps its earlier blocks, and never shows a table as bars', () => {
  const text = 'First.\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\nLast.';
  const before = blocksOf('First.\n\n');
  for (let end = 8; end <= text.length; end++) {
    const blocks = blocksOf(text.slice(0, end), true, before);
    expect(blocks[0]).toBe(before[0]);
    expect(blocks[1]?.type ?? 'table').toBe('table');
  }
  expect(spoken(blocksOf('| a'))).toBe('| a');
});

test('a command is offered only once its fence has closed, and only if it is what it seems', () => {
  const text = '```sh\nrm -r /tmp/old\n```';
  for (let end = 3; end < text.length; end++) expect(offer(text.slice(0, end))).toBeNull();
  expect(offer(text)).toEqual({ command: 'rm -r /tmp/old' });
  expect(offer('```python\nprint(1)\n```')).toBeNull();
  expect(offer('```sh\nls\nrm x\n```')).toEqual({ refusal: expect.stringContaining('one whole line') as string });
  expect(offer('```sh\nls\u200b\n```')).toEqual({ refusal: expect.stringContaining('hidden') as string });
});

test('a text that grows a character at a time has the blocks of the whole', () => {
  const text =
    '# A\n\nOne\n===\n\n1. a\n\n2. b\n\n   ```sh\n   ls\n   ```\n\n> q\nlazy\n\n---\n\n    code\n\n    more\n\n```\na\n\nb\n```\nEnd.\r\n\r\nx\r\ny\n\nz\n\nz\n\nz';
  let blocks = blocksOf('');
  for (let end = 1; end <= text.length; end++) {
    blocks = blocksOf(text.slice(0, end), true, blocks);
    expect(blocks).toEqual(blocksOf(text.slice(0, end), true));
  }
});
