import type { Preview } from '@ptyline/protocol';
import { numberedColour, type Span } from '@ptyline/terminal';
import { ADVANCE, FONT_FAMILY } from '../terminal/font.ts';
import { PALETTES, type Scheme } from '../terminal/palette.ts';

const LINE_HEIGHT = 1.3;
/** The columns that it makes room for go up in steps, so that the text does not change size with each line. */
const COLUMNS = { least: 60, step: 20 };
const LINES_READ_OUT = 5;

const textOf = (spans: Span[]): string => spans.map(({ text }) => text).join('');
const shows = ({ text, bg, inverse }: Span): boolean => text.trim() !== '' || bg !== undefined || inverse === true;

/** For whoever cannot see the picture. */
export function lastLines({ spans }: Preview): string {
  const lines = spans.map((row) => textOf(row).trimEnd());
  return lines.filter(Boolean).slice(-LINES_READ_OUT).join('\n');
}

/** Draws the part of the screen that is in use, as large as fits. `width` is the canvas's, in CSS pixels. */
export function paintPreview(canvas: HTMLCanvasElement, { cols, spans }: Preview, scheme: Scheme, width: number): void {
  const pen = canvas.getContext('2d');
  if (!pen || width === 0) return;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);

  const rows = spans.slice(0, spans.findLastIndex((row) => row.some(shows)) + 1);
  const longest = Math.max(0, ...rows.map((row) => textOf(row).trimEnd().length));
  const columns = Math.max(COLUMNS.least, Math.min(cols, Math.ceil(longest / COLUMNS.step) * COLUMNS.step));
  const size = Math.min(canvas.width / columns / ADVANCE, canvas.height / rows.length / LINE_HEIGHT);
  const cell = { width: size * ADVANCE, height: size * LINE_HEIGHT };
  const { foreground, background, ansi } = PALETTES[scheme];
  const colour = (given: Span['fg'], usual: string): string =>
    typeof given === 'number' ? (ansi[given] ?? `rgb(${numberedColour(given).join()})`) : (given ?? usual);

  pen.textBaseline = 'middle';
  for (const [row, line] of rows.entries()) {
    let x = 0;
    for (const span of line) {
      const extent = (span.joined ? 1 : Array.from(span.text).length) * (span.wide ? 2 : 1) * cell.width;
      const [ink, paper] = [colour(span.fg, foreground), colour(span.bg, background)];
      pen.globalAlpha = 1;
      pen.fillStyle = span.inverse ? ink : paper;
      pen.fillRect(x, row * cell.height, extent, cell.height);
      pen.globalAlpha = span.dim ? 0.6 : 1;
      pen.fillStyle = span.inverse ? paper : ink;
      pen.font = `${span.bold ? 700 : 400} ${size}px ${FONT_FAMILY}`;
      pen.fillText(span.text, x, (row + 0.5) * cell.height, extent);
      x += extent;
    }
  }
}
