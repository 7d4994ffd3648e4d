export interface Modifiers {
  ctrl: boolean;
  alt: boolean;
  shift: boolean;
}

export interface Key extends Modifiers {
  /** A key's name in lower case, or one character. */
  name: string;
}

const numbered = (prefix: string, from: number, to: number): string[] =>
  Array.from({ length: to - from + 1 }, (_, index) => `${prefix}${from + index}`);

/** In the order of their kitty codes. */
export const KEYPAD = [
  ...numbered('kp', 0, 9),
  ...['decimal', 'divide', 'multiply', 'minus', 'plus', 'enter'].map((name) => `kp${name}`),
];

const NAMES = new Set([
  ...'enter tab escape backspace delete insert up down left right home end pageup pagedown'.split(' '),
  ...numbered('f', 1, 12),
  ...KEYPAD,
]);

const ALIASES = new Map(
  Object.entries({
    return: 'enter',
    cr: 'enter',
    esc: 'escape',
    space: ' ',
    bs: 'backspace',
    del: 'delete',
    ins: 'insert',
    pgup: 'pageup',
    pgdn: 'pagedown',
    arrowup: 'up',
    arrowdown: 'down',
    arrowleft: 'left',
    arrowright: 'right',
  }),
);

const MODIFIER = /^(?:(?<ctrl>ctrl|control|c)|(?<alt>alt|meta|option|a|m)|shift|s)[-+](?=.)/is;
/** One character with its marks, a flag, or joined emoji. */
const CHARACTER = /^(?:\p{RI}{2}|[^\p{Cs}](?:[\p{M}\p{EMod}]|\u200d.)*)$/su;

/** Reads `Enter`, `x`, `Ctrl-C`, `C-c`, `^C`, `ctrl+alt+Up` and the like; null for anything else. */
export function parseKey(text: string): Key | null {
  const key = { name: text, ctrl: false, alt: false, shift: false };
  for (let found; (found = MODIFIER.exec(key.name)); key.name = key.name.slice(found[0].length))
    key[found.groups?.ctrl ? 'ctrl' : found.groups?.alt ? 'alt' : 'shift'] = true;

  if (key.name === '^?') return { ...key, name: 'backspace' };
  if (/^\^[@-_a-z]$/.test(key.name)) Object.assign(key, { ctrl: true, name: key.name.slice(1) });
  const lower = key.name.toLowerCase();
  const named = NAMES.has(lower) ? lower : ALIASES.get(lower);
  if (named) return { ...key, name: named };
  if (!CHARACTER.test(key.name)) return null;
  if (!/^[a-z]$/i.test(key.name)) return key;
  // Ctrl-C is written with a capital, and is pressed without Shift.
  return { ...key, name: lower, shift: key.shift || (!key.ctrl && key.name !== lower) };
}

/** Cuts text into what single keystrokes send. A character stays whole, and so does an escape sequence. */
export function keystrokes(bytes: Uint8Array): Uint8Array[] {
  const text = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  return Array.from(
    text.matchAll(/\x1b\[[0-?]*[ -/]*[@-~]|\x1bO[@-~]|\x1b[ -~]|[\xc0-\xf7][\x80-\xbf]{1,3}|[^]/g),
    (found) => bytes.subarray(found.index, found.index + found[0].length),
  );
}
