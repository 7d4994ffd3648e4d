import { expect, test } from 'vitest';
import { stepsOf } from './steps.ts';

const event = (hook_event_name, tool_name, tool_input, more) => ({ hook_event_name, tool_name, tool_input, ...more });
const command = { command: 'make' };
const made = { kind: 'command', phase: 'end', text: 'make' };
const edited = (text) => ({ kind: 'edit', phase: 'end', text });
const cursor = { cursor_version: '2' };
const PATCH = '*** Begin Patch\n*** Add File: a.txt\n+SECRET\n*** Update File: b c.txt\n@@\n-SECRET\n*** End Patch';

test.each([
  ['claude', event('PreToolUse', 'Bash', command), [{ ...made, phase: 'start' }]],
  [
    'claude',
    event('PostToolUse', 'Bash', command, { tool_response: { stdout: 'SECRET', interrupted: false } }),
    [{ ...made, failed: false }],
  ],
  [
    'claude',
    event('PostToolUseFailure', 'Bash', command, { error: 'Exit code 2\nSECRET' }),
    [{ ...made, failed: true, exitCode: 2 }],
  ],
  ['claude', event('PostToolUse', 'Write', { file_path: '/a', content: 'SECRET' }), [edited('/a')]],
  ['claude', event('PostToolUse', 'Read', { file_path: '/a' }), [{ kind: 'tool', phase: 'end', text: 'Read' }]],
  ['claude', event('Stop'), []],
  ['claude', event('postToolUse', 'Shell', command, cursor), []],
  ['codex', event('PostToolUse', 'Bash', command, { tool_response: '{"exit_code":0}' }), [made]],
  ['codex', event('PostToolUse', 'apply_patch', { command: PATCH }), [edited('a.txt'), edited('b c.txt')]],
  [
    'cursor',
    event('postToolUse', 'Shell', command, { ...cursor, tool_output: '{"exitCode":1,"stdout":"SECRET"}' }),
    [{ ...made, failed: true, exitCode: 1 }],
  ],
  [
    'cursor',
    event('postToolUseFailure', 'Shell', command, { ...cursor, error_message: 'Timed out' }),
    [{ ...made, failed: true }],
  ],
])('reads payload %#, from %s', (client, payload, steps) => {
  expect(stepsOf(client, payload)).toEqual(steps);
});

test.each([
  ["cat > a <<'END'\nSECRET\nEND\nmake", "cat > a <<'END'\n…\nEND\nmake"],
  ['cat <<-END > a\n\tSECRET\nENDING\n\tEND', 'cat <<-END > a\n…\n\tEND'],
  ['grep "cout << x" src\nrm -r build', 'grep "cout << x" src\nrm -r build'],
  ['cat <<<word\necho $((1<<2))\nmake', 'cat <<<word\necho $((1<<2))\nmake'],
  ['x'.repeat(5000), 'x'.repeat(4096)],
])('leaves here-documents and excess out of command %#', (command, text) => {
  expect(stepsOf('claude', event('PreToolUse', 'Bash', { command }))[0].text).toBe(text);
});
