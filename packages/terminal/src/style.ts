import { UNDERLINES, type Colour, type Style } from './spans.ts';
import type { Pen } from './xterm/internals.ts';

export const PLAIN: Pen = { fg: 0, bg: 0, underline: 0, link: 0 };

const COLOUR = 0x3ffffff;
const UNDERLINED = 0x10000000;
const PROTECTED = 0x20000000;
const HIDDEN = 0x40000000;
const FG_FLAGS = [
  [0x8000000, 1, 'bold'],
  [0x20000000, 5, 'blink'],
  [0x4000000, 7, 'inverse'],
  [HIDDEN, 8, null],
  [0x80000000, 9, 'strike'],
] as const;
const BG_FLAGS = [
  [0x8000000, 2, 'dim'],
  [0x4000000, 3, 'italic'],
  [0x40000000, 53, 'overline'],
] as const;

export function isHidden(pen: Pen): boolean {
  return (pen.fg & HIDDEN) !== 0;
}

/** It has only the fields that differ from a plain pen. */
export function styleOf(pen: Pen): Style {
  const style: Style = {};
  for (const [flag, , name] of FG_FLAGS) if (name && pen.fg & flag) style[name] = true;
  for (const [flag, , name] of BG_FLAGS) if (pen.bg & flag) style[name] = true;
  if (pen.fg & UNDERLINED) style.underline = UNDERLINES[((pen.underline >> 26) & 7) - 1] ?? 'single';
  const underlineColor = style.underline && (pen.underline & COLOUR) !== COLOUR ? pen.underline : 0;
  for (const [name, word] of Object.entries({ fg: pen.fg, bg: pen.bg, underlineColor })) {
    const mode = (word >> 24) & 3;
    const colour: Colour = mode === 3 ? `#${(word & 0xffffff).toString(16).padStart(6, '0')}` : word & 0xff;
    if (mode) style[name as 'fg' | 'bg' | 'underlineColor'] = colour;
  }
  return style;
}

/** The pen that erases to this one's background. */
export function background(pen: Pen): Pen {
  return pen.bg & COLOUR ? { ...PLAIN, bg: pen.bg & COLOUR } : PLAIN;
}

/** The sequences that change one pen to another, hyperlinks aside. */
export function changeStyle(from: Pen, to: Pen): string {
  if (from.fg === to.fg && from.bg === to.bg && from.underline === to.underline) return '';
  const codes: (number | string)[] = [0];
  for (const [flag, code] of FG_FLAGS) if (to.fg & flag) codes.push(code);
  for (const [flag, code] of BG_FLAGS) if (to.bg & flag) codes.push(code);
  const shape = (to.underline >> 26) & 7;
  if (to.fg & UNDERLINED) codes.push(shape > 1 ? `4:${shape}` : 4);
  // xterm.js stores "back to the default underline colour" as all ones.
  if ((to.underline & COLOUR) !== COLOUR) codes.push(...colourCodes(to.underline, 50));
  codes.push(...colourCodes(to.fg, 30), ...colourCodes(to.bg, 40));
  // SGR 0 ends protection in xterm.js and not elsewhere, so it is always spelled out.
  const protection = (from.bg | to.bg) & PROTECTED ? `\x1b[${to.bg & PROTECTED ? 1 : 0}"q` : '';
  return `\x1b[${codes.join(';')}m${protection}`;
}

function colourCodes(word: number, base: 30 | 40 | 50): number[] {
  const [mode, low] = [(word >> 24) & 3, word & 0xff];
  if (mode === 1) return [low < 8 ? base + low : base + 52 + low];
  if (mode === 2) return [base + 8, 5, low];
  return mode === 3 ? [base + 8, 2, (word >> 16) & 0xff, (word >> 8) & 0xff, low] : [];
}
