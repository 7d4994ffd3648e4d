import { PtylineError, type Output } from '@ptyline/protocol';
import type { Span } from '@ptyline/terminal';
import { drawGlyphs, MASK_CELLS, type Glyph } from './glyphs.ts';
import { encodePng, Strip, type Rgb } from './png.ts';
import type { Metrics } from './shapes.ts';

type View = Output<'session.view'>;
type Look = NonNullable<View['look']>;

interface Character {
  glyph: Glyph;
  col: number;
  style: Span;
}

/** A cell's pixels at scale 1. */
const CELL = { width: 8, height: 16 };
/** Past this a picture is drawn at a smaller scale, down to 1. */
const MOST_PIXELS = 32_000_000;
const MOST_SCALE = 8;

/** A PNG of the screen. `view` is the answer to `session.view` with `color`. Import this package lazily. */
export async function picture(view: View, { scale = 2 }: { scale?: number | undefined } = {}): Promise<Uint8Array> {
  const { cols, spans, look, cursor, alive } = view;
  if (!spans || !look)
    throw new PtylineError('unsupported_version', "The session's host sent no colours. Upgrade ptyline there.");
  const rows = Math.max(1, spans.length);
  const largest = Math.sqrt(MOST_PIXELS / (cols * CELL.width * rows * CELL.height));
  const line = Math.max(1, Math.floor(Math.min(scale, largest, MOST_SCALE)));
  const metrics = { width: CELL.width * line, height: CELL.height * line, line };

  const glyphs = new Map<string, Glyph>();
  const lines = Array.from({ length: rows }, (_, row) => charactersOf(spans[row] ?? [], glyphs));
  const masks = await drawGlyphs(
    [...glyphs.values()].filter(({ text }) => /[^\s\u2800]/.test(text)),
    metrics,
  );

  function* strips(look: Look): Generator<Buffer> {
    for (const [index, characters] of lines.entries()) {
      const strip = new Strip(cols * metrics.width, metrics.height, rgb(look.background));
      const hasCursor = alive && look.cursor !== 'hidden' && (view.lineRows?.[index] ?? index) === cursor.row;
      drawRow(strip, characters, hasCursor ? cursor.col : null, look, masks, metrics);
      yield strip.bytes;
    }
  }
  return encodePng(cols * metrics.width, rows * metrics.height, strips(look));
}

/** Characters that look alike share one entry of `glyphs`. */
function charactersOf(spans: Span[], glyphs: Map<string, Glyph>): Character[] {
  let next = 0;
  return spans.flatMap((style) =>
    (style.joined ? [style.text] : [...style.text]).map((text) => {
      const wanted = { text, cells: style.wide ? 2 : 1, bold: style.bold ?? false, italic: style.italic ?? false };
      const key = Object.values(wanted).join();
      const glyph = glyphs.get(key) ?? wanted;
      glyphs.set(key, glyph);
      next += glyph.cells;
      return { glyph, col: next - glyph.cells, style };
    }),
  );
}

function drawRow(
  strip: Strip,
  characters: Character[],
  cursorCol: number | null,
  look: Look,
  masks: Map<Glyph, Uint8Array>,
  metrics: Metrics,
): void {
  const { width, height, line } = metrics;
  const under = characters.find(
    ({ col, glyph }) => cursorCol !== null && cursorCol >= col && cursorCol < col + glyph.cells,
  );
  // Every background comes first, since a glyph may reach over the next cell's.
  for (const { glyph, col, style } of characters)
    if (style.inverse || style.bg !== undefined)
      strip.fill(col * width, 0, glyph.cells * width, height, coloursOf(style, look).paper);
  if (cursorCol !== null) {
    const top = look.cursor === 'underline' ? height - 2 * line : 0;
    const across = look.cursor === 'bar' ? line + 1 : (under?.glyph.cells ?? 1) * width;
    strip.fill((under?.col ?? cursorCol) * width, top, across, height - top, rgb(look.cursorColor));
  }
  for (const character of characters) {
    const { glyph, col, style } = character;
    const ink = character === under && look.cursor === 'block' ? rgb(look.background) : coloursOf(style, look).ink;
    const [left, maskWidth] = [(col + (glyph.cells - MASK_CELLS) / 2) * width, MASK_CELLS * width];
    const mask = masks.get(glyph) ?? [];
    for (let at = 0; at < mask.length; at++)
      if (mask[at]) strip.blend(left + (at % maskWidth), Math.floor(at / maskWidth), ink, mask[at] ?? 0);

    const underlineInk = style.underlineColor === undefined ? ink : resolve(style.underlineColor, look);
    for (let x = col * width; x < (col + glyph.cells) * width; x++) {
      for (const top of underlinesAt(x, style.underline, metrics)) strip.fill(x, top, 1, line, underlineInk);
      if (style.strike) strip.fill(x, height / 2, 1, line, ink);
      if (style.overline) strip.fill(x, 0, 1, line, ink);
    }
  }
}

/** Where an underline crosses one column of pixels. */
function underlinesAt(x: number, shape: Span['underline'], { width, height, line }: Metrics): number[] {
  const y = height - 2 * line;
  if (shape === 'double') return [y - line, y + line];
  if (shape === 'curly') return [y + Math.round(line * Math.sin((2 * Math.PI * x) / width))];
  const gap = shape === 'dotted' ? x % (2 * line) >= line : shape === 'dashed' && x % width >= 5 * line;
  return shape && !gap ? [y] : [];
}

function coloursOf({ fg, bg, inverse, dim }: Span, look: Look): { ink: Rgb; paper: Rgb } {
  const [first, second] = [resolve(fg ?? look.foreground, look), resolve(bg ?? look.background, look)];
  const [ink, paper] = inverse ? [second, first] : [first, second];
  const halfway = (part: 0 | 1 | 2): number => (ink[part] + paper[part]) >> 1;
  return { ink: dim ? [halfway(0), halfway(1), halfway(2)] : ink, paper };
}

function resolve(colour: number | string, look: Look): Rgb {
  return rgb(typeof colour === 'string' ? colour : (look.palette[colour] ?? look.foreground));
}

function rgb(hex: string): Rgb {
  const value = parseInt(hex.slice(1), 16);
  return [value >> 16, (value >> 8) & 0xff, value & 0xff];
}
