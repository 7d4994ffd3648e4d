import { expect, test } from 'vitest';
import { commandsIn, suggestionIn } from './suggestion.ts';

const block = (code, language = 'sh') => `Try this:\n\n\`\`\`${language}\n${code}\n\`\`\`\n`;

test.each([
  [block('ls -l'), 'ls -l'],
  [block('$ echo "$HOME" # 日本語 ', 'console'), 'echo "$HOME" # 日本語'],
  [block('first') + block('second', 'Bash') + block('print(1)', 'python'), 'second'],
  [block('ls').replaceAll('\n', '\r\n'), 'ls'],
  ['1. List them:\n   ~~~zsh\n   ls\n   ~~~', 'ls'],
  [block('echo \\\\'), 'echo \\\\'],
])('%j suggests %j', (answer, command) => expect(suggestionIn(answer)).toBe(command));

test.each([
  ['two lines', block('cd /\nls')],
  ['an earlier block, when the last will not do', block('ls') + block('cd /\nls')],
  ['a block that was cut short', `${block('ls')}\`\`\`sh\nrm -r /tmp/wo`],
  ['a block inside another', `\`\`\`\`md\n${block('ls')}\`\`\`\``],
  ['a line that goes on', block('ls \\')],
  ['no language', block('ls', '')],
  ['nothing', block(' ')],
  ['a very long line', block('x'.repeat(5000))],
  ...[...'\r\t\0\x03\x1b\x7f\x85\x9b\xa0\u200b\u2028\u202e\u2066\ufeff\u3164\u{e0041}'].map((each) => [
    `U+${each.codePointAt(0).toString(16)}`,
    block(`ls${each}x`),
  ]),
])('%s is not suggested', (_, answer) => expect(suggestionIn(answer)).toBeNull());

test('every shell block has its command', () =>
  expect(commandsIn(block('a') + block('b\nc') + block('d'))).toEqual(['a', null, 'd']));
