import type { Input } from '@ptyline/protocol';

export type Step = Omit<Input<'session.step'>, 'session' | 'agent'>;
type Fields = Record<string, unknown>;

const TEXT_LENGTH = 4096;
const SHELLS = ['Bash', 'Shell'];
const EDITORS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit', 'Delete'];
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$/gm;
const HERE_DOCUMENT = /((?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w-]*)\2[^\n]*\n)[^]*?(^[ \t]*\3$)/gm;

/** What a client's hook payload says that its agent did. It gives commands, paths and tool names, and no file's contents. */
export function stepsOf(client: string, payload: Fields): Step[] {
  // Cursor also runs Claude Code's hooks, and has its own for that.
  if (client !== 'cursor' && 'cursor_version' in payload) return [];
  const outcome = outcomeOf(payload);
  return (outcome ? actsOf(payload) : []).map(({ kind, text }) => ({
    kind,
    text: text.slice(0, TEXT_LENGTH).replaceAll('\0', '\ufffd'),
    phase: 'end',
    ...outcome,
  }));
}

function actsOf({ tool_name: tool, tool_input: input }: Fields): Pick<Step, 'kind' | 'text'>[] {
  if (typeof tool !== 'string') return [];
  const { command, file_path, notebook_path, path } = fieldsOf(input);
  const file = file_path ?? notebook_path ?? path;
  if (tool === 'apply_patch' && typeof command === 'string')
    return [...command.matchAll(PATCHED_FILE)].map(([, text = '']) => ({ kind: 'edit', text }));
  // A here-document is how a shell command writes a file. A `<<` with no closing line is taken for other text.
  if (SHELLS.includes(tool) && typeof command === 'string')
    return [{ kind: 'command', text: command.replace(HERE_DOCUMENT, '$1…\n$4') }];
  return [
    EDITORS.includes(tool) && typeof file === 'string' ? { kind: 'edit', text: file } : { kind: 'tool', text: tool },
  ];
}

/** An exit code is passed on only where the client states one. */
function outcomeOf(payload: Fields): Partial<Step> | null {
  switch (String(payload.hook_event_name).toLowerCase()) {
    case 'pretooluse':
      return { phase: 'start' };
    case 'posttooluse': {
      // Cursor's is JSON in a string. Codex's string is the command's own output, which proves nothing.
      const response = typeof payload.tool_response === 'string' ? {} : (payload.tool_response ?? payload.tool_output);
      const { exitCode, exit_code, interrupted } = fieldsOf(response);
      const code = exitCode ?? exit_code;
      if (Number.isInteger(code)) return { exitCode: code as number, failed: code !== 0 };
      return typeof interrupted === 'boolean' ? { failed: interrupted } : {};
    }
    case 'posttoolusefailure': {
      const error = String(payload.error ?? payload.error_message);
      const code = /^(?:Exit code|Command exited with non-zero status code) (\d{1,3})\b/.exec(error)?.[1];
      return { failed: true, ...(code && { exitCode: Number(code) }) };
    }
    default:
      return null;
  }
}

function fieldsOf(value: unknown): Fields {
  try {
    return { ...((typeof value === 'string' ? JSON.parse(value) : value) as Fields) };
  } catch {
    return {};
  }
}
