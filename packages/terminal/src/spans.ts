/** One of the 256 numbered colours, or `#rrggbb`. */
export type Colour = number | string;

export const UNDERLINES = ['single', 'double', 'curly', 'dotted', 'dashed'] as const;
const FLAG_CODES = { bold: 1, dim: 2, italic: 3, blink: 5, inverse: 7, strike: 9, overline: 53 };

export interface Style extends Partial<Record<keyof typeof FLAG_CODES, true | undefined>> {
  fg?: Colour | undefined;
  bg?: Colour | undefined;
  underline?: (typeof UNDERLINES)[number] | undefined;
  underlineColor?: Colour | undefined;
}

/** Neighbouring cells that look alike. A span starts where the one before it ends. */
export interface Span extends Style {
  text: string;
  /** Each character takes two cells. */
  wide?: true | undefined;
  /** The text is one character of several code points. */
  joined?: true | undefined;
}

/** The span's text in its style, for a terminal with a plain pen, which it leaves so. */
export function paintSpan(span: Span): string {
  const shape = span.underline && UNDERLINES.indexOf(span.underline) + 1;
  const codes = [
    ...Object.entries(FLAG_CODES).flatMap(([flag, code]) => (span[flag as keyof Style] ? [code] : [])),
    ...(shape ? [shape > 1 ? `4:${shape}` : 4] : []),
    ...colourCodes(span.fg, 30),
    ...colourCodes(span.bg, 40),
    ...colourCodes(span.underlineColor, 50),
  ];
  return codes.length > 0 ? `\x1b[${codes.join(';')}m${span.text}\x1b[0m` : span.text;
}

function colourCodes(colour: Colour | undefined, base: 30 | 40 | 50): number[] {
  if (colour === undefined) return [];
  if (typeof colour === 'string')
    return [base + 8, 2, ...[1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16))];
  return colour > 15 || base === 50 ? [base + 8, 5, colour] : [base + colour + (colour < 8 ? 0 : 52)];
}
