/** Output is handled as Latin-1 text, in which a character is a byte. */
export type Bytes = string;

/** What stands for anything that moves the cursor but a line feed, and for anything that draws nothing. */
export const MOVE = '\r';
export const NOTHING = '\0';

/** One character, control or escape sequence. */
export interface Piece {
  length: number;
  symbol: string;
  /** Where in it a title, a link or the like is, which is text of its own. */
  inner?: [from: number, to: number];
  /** More bytes may yet belong to it. */
  unfinished?: boolean;
}

const CONTROL = /\x1b(?:\[[0-?]{0,256}[ -/]{0,4}[@-~]|[ -/]{1,4}[0-~]|[0-OQ-WYZ\\`-~])/y;
/** A string is no longer than one that a screen takes. */
const STRING = /(\x1b(?:\](?:8;[\w=:-]{0,256};|\d{1,4};)?|[PX^_]))([^\x07\x18\x1a\x1b]{0,8192})(\x07|\x1b\\|\x1b$)?/y;
const UNFINISHED =
  /(?:\x1b(?:\[[0-?]{0,256})?[ -/]{0,4}|[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/y;
const CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/y;
const MOVES = 'ABCDEFGHMdf`78';

export function pieceAt(bytes: Bytes, at: number): Piece {
  const first = bytes.charAt(at);
  if (first !== '\x1b' && first < '\x80') return { length: 1, symbol: symbolOf(first) };
  const whole = first === '\x1b' ? CONTROL : CHARACTER;
  whole.lastIndex = STRING.lastIndex = UNFINISHED.lastIndex = at;
  if (whole.test(bytes)) {
    const end = whole.lastIndex;
    if (whole === CHARACTER) return { length: end - at, symbol: decoded(bytes, at, end) };
    return {
      length: end - at,
      symbol: MOVES.includes(bytes.charAt(end - 1)) && bytes[at + 1] !== '(' ? MOVE : NOTHING,
    };
  }
  const [all, opening = '', text = '', ending] = STRING.exec(bytes) ?? [];
  if (all === undefined) {
    if (UNFINISHED.test(bytes)) return { length: bytes.length - at, symbol: NOTHING, unfinished: true };
    return first === '\x1b'
      ? { length: bytes[at + 1] === '[' ? 2 : 1, symbol: NOTHING }
      : { length: 1, symbol: '\ufffd' };
  }
  const unfinished = at + all.length === bytes.length && (ending ?? '\x1b') === '\x1b';
  return { length: all.length, symbol: NOTHING, inner: [opening.length, opening.length + text.length], unfinished };
}

export function symbolOf(ascii: string): string {
  if (ascii === '\b' || ascii === '\r') return MOVE;
  return ascii === '\n' || ascii === '\t' || (ascii >= ' ' && ascii !== '\x7f') ? ascii : NOTHING;
}

/** Buffer's decoder costs ten times as much for one character. */
function decoded(bytes: Bytes, from: number, to: number): string {
  let code = bytes.charCodeAt(from) & (0x7f >> (to - from));
  for (let at = from + 1; at < to; at++) code = (code << 6) | (bytes.charCodeAt(at) & 0x3f);
  return code < 0x80 || code > 0x10ffff ? '\ufffd' : String.fromCodePoint(code);
}
