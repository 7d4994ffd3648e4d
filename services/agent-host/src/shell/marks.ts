/** What a shell says in its marks. A payload is a name and then words, each quoted as that shell finds cheapest. */
export type Mark =
  /** The script has been read; it cannot work in this shell, or not at this prompt; the prompt is on the screen. */
  | { type: 'hello' | 'off' | 'drawn' }
  /** The editor wants another line of the same command. */
  | { type: 'more' }
  /** `fills`: its script can put a suggestion on the line. */
  | { type: 'prompt'; cwd: string; home: string; fills: boolean }
  /** bash gives a command's lines as they are entered, and its `start` has neither text nor directory. zsh gives comments. */
  | { type: 'line'; text: string }
  | { type: 'start'; text: string | null; cwd: string | null }
  /** `eol` is what zsh has just written to flag a missing newline. */
  | { type: 'end'; exitCode: number | null; cwd: string; eol: string | null }
  /** The editor has taken a run's line, or is not empty or not in the right directory. */
  | { type: 'accept' | 'refuse'; runId: string; cwd: string }
  /** The editor has taken a suggestion, or has kept what it had. */
  | { type: 'filled' | 'kept'; id: string };

const WORD = /(?:\$'(?:[^\\']|\\.)*'|'[^']*'|"[^"]*"|\\.|[^\s\\'"])+/gs;
const PART = /\$'((?:[^\\']|\\.)*)'|'([^']*)'|"([^"]*)"|\\(.)/gs;
const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  e: '\x1b',
  E: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};
/** As long as a session's report takes a path. */
const LONGEST_PATH = 4096;

/** Null for anything else, such as the format string that a shell prints when it lists its functions. */
export function readMark(payload: Buffer): Mark | null {
  const [type, first, second, third] = (payload.toString('latin1').match(WORD) ?? []).map(unquote);
  const path = (word = ''): string => word.slice(0, LONGEST_PATH);
  switch (type) {
    case 'hello':
    case 'off':
    case 'drawn':
    case 'more':
      return { type };
    case 'prompt':
      return { type, cwd: path(first), home: path(second), fills: third === 'fills' };
    case 'line':
      return { type, text: first ?? '' };
    case 'start':
      return { type, text: first ?? null, cwd: second ? path(second) : null };
    case 'end':
      return {
        type,
        exitCode: /^\d+$/.test(first ?? '') ? Number(first) : null,
        cwd: path(second),
        eol: third ?? null,
      };
    case 'accept':
    case 'refuse':
      return { type, runId: first ?? '', cwd: path(second) };
    case 'filled':
    case 'kept':
      return { type, id: first ?? '' };
    default:
      return null;
  }
}

/** `$'…'`, `'…'` and `\x` are the shell's own forms, and `"…"` holds percent-encoding. All stand for bytes. */
function unquote(word: string): string {
  const byte = (digits: string, base: number): string => String.fromCharCode(parseInt(digits, base));
  const bytes = word.replace(
    PART,
    (_part, escaped?: string, plain?: string, encoded?: string, single?: string) =>
      escaped?.replace(/\\([0-7]{1,3}|.)/gs, (_escape, what: string) =>
        /^[0-7]/.test(what) ? byte(what, 8) : (ESCAPES[what] ?? what),
      ) ??
      encoded?.replace(/%([\da-f]{2})/gi, (_escape, digits: string) => byte(digits, 16)) ??
      plain ??
      single ??
      '',
  );
  return Buffer.from(bytes, 'latin1').toString().replaceAll('\0', '');
}
