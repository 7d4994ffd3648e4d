import { readFile } from 'node:fs/promises';
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import { shapeOf, type Metrics } from './shapes.ts';

export interface Glyph {
  text: string;
  cells: number;
  bold: boolean;
  italic: boolean;
}

/** A mask is this many cells wide, with its glyph in the middle, since a glyph may lean into its neighbours. */
export const MASK_CELLS = 3;
/** Pixels that are rasterised at once. */
const SHEET = { across: 16, pixels: 4_000_000 };
/** DejaVu Sans Mono's advance as a share of its size, and each font's baseline as a share of a cell's height. */
const ADVANCE = 0.602;
const BASELINE = { main: 0.77, fallback: 0.84 };
/** No font has it, so it shows what each draws for a character that it lacks. */
const ABSENT = '\u{10fffd}';

/** The bundles of the CLI and of the relay are both beside the CLI's directory. */
const asset = (name: string): Promise<Buffer> => readFile(new URL(`../cli/picture/${name}`, import.meta.url));

let rasteriser: Promise<void> | undefined;

/** How much of each pixel each glyph covers, from 0 to 255, row by row. */
export async function drawGlyphs(glyphs: Glyph[], metrics: Metrics): Promise<Map<Glyph, Uint8Array>> {
  await (rasteriser ??= asset('resvg.wasm').then(initWasm));
  const { width, height } = metrics;
  const faces = await Promise.all(
    ['', '-Bold', '-Oblique', '-BoldOblique'].map((face) => asset(`DejaVuSansMono${face}.ttf`)),
  );
  const masks = new Map<Glyph, Uint8Array>();

  /** Gives the glyphs that came out as the font's mark for a missing one. */
  const attempt = (wanted: Glyph[], fonts: Buffer[], draw: (glyph: Glyph) => string): Glyph[] => {
    const variant = ({ cells, bold, italic }: Glyph): string => `${cells}${bold}${italic}`;
    const absent = [...new Map(wanted.map((glyph) => [variant(glyph), { ...glyph, text: ABSENT }])).values()];
    const drawn = rasterise([...absent, ...wanted].map(draw), fonts, metrics);
    const marks = new Map(absent.map((glyph, index) => [variant(glyph), drawn[index]]));
    return wanted.filter((glyph, index) => {
      const mask = drawn[absent.length + index] as Uint8Array;
      masks.set(glyph, mask);
      const mark = marks.get(variant(glyph));
      return mask.every((level, at) => Math.abs(level - (mark?.[at] ?? 0)) < 32);
    });
  };

  const unusual = attempt(glyphs, faces, (glyph) => {
    const shape = shapeOf(glyph.text, metrics);
    if (shape !== null) return `<g transform="translate(${width})">${shape}</g>`;
    const face = `font-weight="${glyph.bold ? 700 : 400}" font-style="${glyph.italic ? 'oblique' : 'normal'}"`;
    return letters(
      glyph.text,
      metrics,
      width / ADVANCE,
      BASELINE.main * height,
      `font-family="DejaVu Sans Mono" ${face}`,
    );
  });
  if (unusual.length === 0) return masks;
  const missing = attempt(unusual, [await asset('UnifontEX.woff2')], ({ text, bold }) =>
    letters(
      text,
      metrics,
      height,
      BASELINE.fallback * height,
      bold ? `stroke="#fff" stroke-width="${height / 32}"` : '',
    ),
  );
  rasterise(
    missing.map((glyph) => codeBox(glyph, metrics)),
    faces,
    metrics,
  ).forEach((mask, index) => masks.set(missing[index] as Glyph, mask));
  return masks;
}

function letters(text: string, { width }: Metrics, size: number, baseline: number, attributes: string): string {
  // Joiners and variation selectors have no shape, and XML cannot carry the rest.
  const drawn = text.replace(/\p{Default_Ignorable_Code_Point}/gu, '').replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, ABSENT);
  const escaped = Array.from(drawn, (each) => `&#${each.codePointAt(0)};`).join('');
  const place = `x="${(MASK_CELLS * width) / 2}" y="${Math.round(baseline)}" text-anchor="middle"`;
  return `<text ${place} font-size="${size}" fill="#fff" ${attributes}>${escaped}</text>`;
}

/** A character that no font has is its code point in a frame. */
function codeBox({ text, cells }: Glyph, metrics: Metrics): string {
  const { width, height } = metrics;
  const hex = (text.codePointAt(0) ?? 0).toString(16).toUpperCase();
  const digits = hex.padStart(hex.length > 4 ? 6 : 4, '0');
  const half = digits.length / 2;
  const size = Math.min(0.4 * height, (cells * width - 4) / half / ADVANCE);
  const row = (index: number): string =>
    letters(
      digits.slice(index * half, (index + 1) * half),
      metrics,
      size,
      height / 2 - 1 + index * size,
      'font-family="DejaVu Sans Mono"',
    );
  const left = ((MASK_CELLS - cells) * width) / 2;
  return `<rect x="${left + 0.5}" y="1.5" width="${cells * width - 1}" height="${height - 3}" fill="none" stroke="#fff"/>${row(0)}${row(1)}`;
}

/** Each drawing is SVG in a mask's coordinates. */
function rasterise(drawings: string[], fontBuffers: Buffer[], { width: cell, height }: Metrics): Uint8Array[] {
  const width = MASK_CELLS * cell;
  const perSheet = Math.floor(SHEET.pixels / (width * height));
  const corner = (index: number): [number, number] => [
    (index % SHEET.across) * width,
    Math.floor(index / SHEET.across) * height,
  ];
  const masks: Uint8Array[] = [];
  while (masks.length < drawings.length) {
    const some = drawings.slice(masks.length, masks.length + perSheet);
    // A nested drawing is clipped to its own size.
    const tiles = some.map((drawing, index) => {
      const [x, y] = corner(index);
      return `<svg x="${x}" y="${y}" width="${width}" height="${height}">${drawing}</svg>`;
    });
    const size = `width="${SHEET.across * width}" height="${Math.ceil(some.length / SHEET.across) * height}"`;
    const sheet = new Resvg(`<svg xmlns="http://www.w3.org/2000/svg" ${size}>${tiles.join('')}</svg>`, {
      font: { fontBuffers },
      background: '#000',
    });
    const image = sheet.render();
    const { pixels } = image;
    image.free();
    sheet.free();
    for (const index of some.keys()) {
      const [x, y] = corner(index);
      const red = (at: number): number => 4 * ((y + Math.floor(at / width)) * SHEET.across * width + x + (at % width));
      masks.push(new Uint8Array(width * height).map((_, at) => pixels[red(at)] ?? 0));
    }
  }
  return masks;
}
