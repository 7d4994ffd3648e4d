import type { State } from './keyframe.ts';
import { ST } from './scanner.ts';

/** The controller's terminal, as far as queries reveal it. Colours are `#rrggbb`. */
export interface Traits {
  foreground?: string | undefined;
  background?: string | undefined;
  palette?: string[] | undefined;
  kittyKeyboard?: boolean | undefined;
}

/** xterm's defaults, on a dark background. */
const PALETTE = [
  '#000000',
  '#cd0000',
  '#00cd00',
  '#cdcd00',
  '#0000ee',
  '#cd00cd',
  '#00cdcd',
  '#e5e5e5',
  '#7f7f7f',
  '#ff0000',
  '#00ff00',
  '#ffff00',
  '#5c5cff',
  '#ff00ff',
  '#00ffff',
  '#ffffff',
];

/** The reply to a query that xterm.js would not answer, or not as the controller's terminal; null to leave it to xterm.js. */
export function answer(query: string, { settings, terminal, internals }: State, traits: Traits): string | null {
  const colour = (slot: string): number[] => colourIn(slot, settings, traits);
  const [, slot, end] = /^\x1b\]([\d;]+);\?(.+)$/s.exec(query) ?? [];
  if (slot)
    return `\x1b]${slot};rgb:${colour(slot)
      .map((part) => part.toString(16).padStart(2, '0').repeat(2))
      .join('/')}${end ?? ST}`;
  if (query === '\x1b[?996n') return `\x1b[?997;${colour('11').reduce((sum, part) => sum + part) < 384 ? 1 : 2}n`;
  if (query.startsWith('\x1bP+q')) return `\x1bP0+r${ST}`;
  if (query === '\x1b[6n') {
    // xterm.js reports a column past the edge while a wrap is pending, and ignores origin mode.
    const { cursor, region } = internals.grid();
    return `\x1b[${cursor.row - (terminal.modes.originMode ? region.top : 0) + 1};${Math.min(cursor.col + 1, terminal.cols)}R`;
  }
  return /^\x1b\[\?.*u$/.test(query) && !traits.kittyKeyboard ? '' : null;
}

/** Red, green and blue from 0 to 255, for `#rrggbb` and X11's `rgb:r/g/b`. */
export function parseColour(text: string): number[] | null {
  const parts =
    /^#([\da-f]{2})([\da-f]{2})([\da-f]{2})$/i.exec(text) ??
    /^rgba?:([\da-f]{1,4})\/([\da-f]{1,4})\/([\da-f]{1,4})/i.exec(text);
  return parts?.slice(1).map((part) => Math.round((parseInt(part, 16) / (16 ** part.length - 1)) * 255)) ?? null;
}

/** The colour of an OSC slot: what the program has set, or else the controller's terminal's. */
export function colourIn(slot: string, settings: State['settings'], traits: Traits): number[] {
  return parseColour(settings.colours.get(slot) ?? '') ?? themeColour(slot, traits);
}

function themeColour(slot: string, traits: Traits): number[] {
  const index = slot.startsWith('4;') ? Number(slot.slice(2)) : slot === '11' ? 0 : 7;
  if (index >= 16) return numberedColour(index);
  const own = slot.startsWith('4;') ? traits.palette?.[index] : slot === '11' ? traits.background : traits.foreground;
  return parseColour(own ?? PALETTE[index] ?? '') ?? [0, 0, 0];
}

/** Red, green and blue of the colours 16 to 255, which no theme changes. */
export function numberedColour(index: number): number[] {
  if (index >= 232) return Array<number>(3).fill(8 + 10 * (index - 232));
  return [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => (level ? 55 + 40 * level : 0));
}
