import { KEYPAD, type Key, type Modifiers } from './key-names.ts';

/** What a program has asked of its terminal that changes the bytes for keys, pasting and the mouse. */
export interface InputModes {
  applicationCursor: boolean;
  applicationKeypad: boolean;
  /** Enter sends CR LF. */
  newline: boolean;
  bracketedPaste: boolean;
  kittyFlags: number;
  modifyOtherKeys: number;
  mouse: 'none' | 'presses' | 'buttons';
  mouseEncoding: 'bytes' | 'utf8' | 'urxvt' | 'sgr' | 'pixels';
  alternateScreen: boolean;
}

const KITTY = { disambiguate: 1, releases: 2, alternates: 4, allKeys: 8, text: 16, firstKeypadCode: 57_399 };

/** The number and the final character of each key's CSI sequence. */
const SEQUENCES = new Map<string, [number, string]>(
  Object.entries({
    up: [1, 'A'],
    down: [1, 'B'],
    right: [1, 'C'],
    left: [1, 'D'],
    home: [1, 'H'],
    end: [1, 'F'],
    insert: [2, '~'],
    delete: [3, '~'],
    pageup: [5, '~'],
    pagedown: [6, '~'],
    ...Object.fromEntries([...'PQRS'].map((final, index) => [`f${index + 1}`, [1, final]])),
    ...Object.fromEntries([15, 17, 18, 19, 20, 21, 23, 24].map((number, index) => [`f${index + 5}`, [number, '~']])),
  } as Record<string, [number, string]>),
);
const CONTROLS = new Map(Object.entries({ enter: '\r', tab: '\t', escape: '\x1b', backspace: '\x7f' }));
/** What the keypad types, and the final characters that it sends in application mode. */
const KEYPAD_TEXT = '0123456789./*-+\r';
const KEYPAD_FINALS = 'pqrstuvwxynojmkM';
/** A US keyboard. */
const UNSHIFTED = "`1234567890-=[]\\;',./";
const SHIFTED = '~!@#$%^&*()_+{}|:"<>?';
const CTRL_DIGITS = '\0\x1b\x1c\x1d\x1e\x1f\x7f';

const modifierCode = ({ shift, alt, ctrl }: Modifiers): number => 1 + +shift + 2 * +alt + 4 * +ctrl;

/** What a terminal in these modes sends when the key is pressed and let go. */
export function encodeKey(key: Key, modes: InputModes): string {
  if (modes.kittyFlags & (KITTY.disambiguate | KITTY.allKeys)) return kittyKey(key, modes.kittyFlags);
  const modifiers = modifierCode(key);
  const [number, final] = SEQUENCES.get(key.name) ?? [];
  if (final) {
    if (modifiers > 1) return `\x1b[${number};${modifiers}${final}`;
    if (final === '~') return `\x1b[${number}~`;
    return modes.applicationCursor || final >= 'P' ? `\x1bO${final}` : `\x1b[${final}`;
  }
  const pad = KEYPAD.indexOf(key.name);
  if (pad >= 0 && modes.applicationKeypad) return `\x1bO${modifiers > 1 ? modifiers : ''}${KEYPAD_FINALS.charAt(pad)}`;

  const text = textOf(key);
  const control = key.ctrl ? withCtrl(text) : text;
  const backTab = text === '\t' && key.shift;
  // Shift alone is already in the character, unless the key has only one.
  const modified = key.ctrl || key.alt || (key.shift && !backTab && (text === ' ' || CONTROLS.has(key.name)));
  const hasOldForm = key.ctrl ? control !== null && !key.shift : key.alt;
  if (modified && modes.modifyOtherKeys >= (hasOldForm ? 2 : 1)) return `\x1b[27;${modifiers};${text.codePointAt(0)}~`;
  const plain = backTab ? '\x1b[Z' : text === '\r' && modes.newline ? '\r\n' : (control ?? text);
  return key.alt ? `\x1b${plain}` : plain;
}

/** What the key types with no Ctrl or Alt. */
function textOf({ name, shift }: Key): string {
  const fixed = CONTROLS.get(name) ?? KEYPAD_TEXT[KEYPAD.indexOf(name)];
  return fixed ?? (shift ? (SHIFTED[UNSHIFTED.indexOf(name)] ?? name.toUpperCase()) : name);
}

function withCtrl(text: string): string | null {
  if (/^[ @-~]$/.test(text)) return String.fromCharCode(text.charCodeAt(0) & 0x1f);
  if (/^[2-8]$/.test(text)) return CTRL_DIGITS.charAt(Number(text) - 2);
  return text === '/' || text === '-' ? '\x1f' : text === '?' ? '\x7f' : text === '\x7f' ? '\b' : null;
}

/** https://sw.kovidgoyal.net/kitty/keyboard-protocol/ */
function kittyKey(key: Key, flags: number): string {
  const modifiers = modifierCode(key);
  const [pad, text] = [KEYPAD.indexOf(key.name), textOf(key)];
  const character = CONTROLS.get(key.name) ?? key.name;
  const [number, final] =
    // F3's usual form would read as a cursor report.
    (key.name === 'f3' ? [13, '~'] : SEQUENCES.get(key.name)) ??
    ([pad >= 0 ? KITTY.firstKeypadCode + pad : character.codePointAt(0), 'u'] as const);
  const printing = final === 'u' && !/^[\0-\x1f\x7f]/.test(text);
  const types = printing && !key.ctrl && !key.alt;
  const shifted = printing && pad < 0 && text !== character && flags & KITTY.alternates;
  const sequence = (...fields: string[]): string => {
    const parameters = [`${number}${shifted ? `:${text.codePointAt(0)}` : ''}`, ...fields].join(';').replace(/;+$/, '');
    return `\x1b[${parameters === '1' ? '' : parameters}${final}`;
  };
  const release = flags & KITTY.releases ? sequence(`${modifiers}:3`) : '';

  if (!(flags & KITTY.allKeys)) {
    // So that a person can still type `reset` after a crash.
    if (modifiers === 1 && CONTROLS.has(key.name) && key.name !== 'escape') return text;
    if (types) return text + release;
  }
  const typed = types && flags & KITTY.text ? Array.from(text, (each) => each.codePointAt(0)).join(':') : '';
  return sequence(modifiers > 1 ? String(modifiers) : '', typed) + release;
}
