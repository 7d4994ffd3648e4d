import { expect, test } from 'vitest';
import { statementsIn } from './statements.ts';

const read = (text: string, growing = false): [string, number[]][] =>
  statementsIn(text, growing).map((statement) => [statement.text, statement.numbers]);

test.each([
  '- It failed. [1][2]\n- It was fixed. [3]',
  '- It failed [1, 2].\n- It was fixed [#3].',
  'Here is the summary:\n\n```markdown\n## Summary\n1. **It failed.** [1-2]\n2. It was\n   fixed. (command 3)\n```',
  '**Summary**\n* [1], [2] It failed.\n* [C3]: It was fixed.\n---',
  'It failed [1][2]. It was fixed [3].',
  'It failed. [1 and 2] It was fixed. [3](http://127.0.0.1/made-up)',
  'It failed.\n[1] [2]\nIt was fixed.【3】',
  '```json\n[{"text": "It failed.", "commands": [1, "2"]}, {"statement": "It was fixed. [3]"}, {"text": "And th',
  '{"summary": [{"what": "It failed.", "refs": ["#1", "[2]"]}, {"what": "It was fixed.", "command": 3}]}',
])('reads %j', (text) => {
  expect(read(text)).toEqual([
    ['It failed.', [1, 2]],
    ['It was fixed.', [3]],
  ]);
});

test('code, an index and an exit code name no command', () => {
  const text = 'It read `a [1]` and argv[2], and failed (3).';
  expect(read(`- ${text} [4]`)).toEqual([[text, [4]]]);
});

test('an unfinished line waits, and a huge range is only its ends', () => {
  expect(read('- One. [1-900000]\n- Two. [2', true)).toEqual([['One.', [1, 900000]]]);
});
