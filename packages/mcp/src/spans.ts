import type { Output } from '@ptyline/protocol';

type Span = NonNullable<Output<'session.view'>['spans']>[number][number];

interface Stretch {
  row: number;
  look: string;
  text: string;
}

const COLOURS = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
/** Past this many, a screen is colourful rather than highlighted. */
const MOST_HIGHLIGHTS = 12;

function colourName(colour: string | number): string {
  if (typeof colour === 'string') return colour;
  return colour < 16 ? `${colour < 8 ? '' : 'bright '}${COLOURS[colour % 8]}` : `colour ${colour}`;
}

/** Joins neighbouring spans that `lookOf` does not tell apart, and leaves out blank ones. */
function stretches(lines: Span[][], rows: number[] | undefined, lookOf: (span: Span) => string): Stretch[] {
  const found: Stretch[] = [];
  for (const [index, spans] of lines.entries()) {
    const row = rows?.[index] ?? index;
    for (const span of spans) {
      const [last, look] = [found.at(-1), lookOf(span)];
      if (last?.row === row && last.look === look) last.text += span.text;
      else found.push({ row, look, text: span.text });
    }
  }
  return found.map((each) => ({ ...each, text: each.text.trim() })).filter(({ text }) => text !== '');
}

/** Text on another background than the screen's usual one: a menu's chosen row, a status line. */
export function highlighted(lines: Span[][], rows: number[] | undefined): string[] {
  const all = stretches(lines, rows, ({ inverse, fg, bg }) => String(inverse ? (fg ?? 'inverse') : (bg ?? '')));
  const lengths = new Map<string, number>();
  for (const { look, text } of all) lengths.set(look, (lengths.get(look) ?? 0) + text.length);
  // A dialog box paints every cell, and then the usual background is the one with most text.
  const usual = lengths.has('') || lengths.size === 1 ? '' : [...lengths].sort(([, a], [, b]) => b - a)[0]?.[0];
  const found = all.filter(({ look }) => look !== usual);
  return found.length > MOST_HIGHLIGHTS ? [] : found.map(({ row, text }) => `row ${row}: ${text}`);
}

/** Every stretch of text that has a colour or style, and which. */
export function styled(lines: Span[][], rows: number[] | undefined): string[] {
  const lookOf = (span: Span): string =>
    [
      ...(['inverse', 'bold', 'dim', 'italic', 'underline', 'strike', 'blink'] as const).filter((name) => span[name]),
      ...(span.fg === undefined ? [] : [colourName(span.fg)]),
      ...(span.bg === undefined ? [] : [`on ${colourName(span.bg)}`]),
    ].join(' ');
  return stretches(lines, rows, lookOf)
    .filter(({ look }) => look !== '')
    .map(({ row, look, text }) => `row ${row}, ${look}: ${text}`);
}
