import { LIMITS } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';
import { device } from '../phone/device.svelte.ts';
import { ADVANCE, FONT_FAMILY } from './font.ts';

/** CSS pixels. */
export interface Box {
  width: number;
  height: number;
}

export interface Fit {
  fontSize: number;
  /** Below 1 only where even the smallest font is too large. */
  squeeze: number;
  /** The size as drawn, relative to the usual font. */
  scale: number;
}

export const SCROLLBAR = 12;
/** Device pixels. No glyph can be drawn in a narrower cell. */
const NARROWEST_CELL = 2;
/** CSS pixels, for a font of 40. */
const WIDEST_CELL = 24;
/** Device pixels. Not all graphics can hold a larger picture. */
const LARGEST_CANVAS = 8192;
export const PHONE_WIDTH = 600;

const ruler = document.createElement('canvas').getContext('2d');

/** The grid that fills `box` in the usual font. */
export function gridFor(box: Box): Size {
  const cell = cellOf(fontSizeFor(usualCell()));
  const count = (room: number, each: number, { min, max }: { min: number; max: number }): number =>
    Math.max(min, Math.min(max, Math.floor(room / each)));
  return {
    cols: count(box.width - SCROLLBAR, cell.width, LIMITS.cols),
    rows: count(box.height, cell.height, LIMITS.rows),
  };
}

/** The least box in which all of `grid` shows in the usual font. */
export function boxFor(grid: Size): Box {
  const cell = cellOf(fontSizeFor(usualCell()));
  return { width: Math.ceil(grid.cols * cell.width) + SCROLLBAR, height: Math.ceil(grid.rows * cell.height) };
}

/** The largest font, up to the usual one, in which all of `grid` shows in `box`. */
export function fitGrid(grid: Size, box: Box): Fit {
  const usual = usualCell();
  for (let width = usual; ; width--) {
    const fontSize = fontSizeFor(width);
    const cell = cellOf(fontSize);
    const room = Math.min(
      1,
      (box.width - SCROLLBAR) / (grid.cols * cell.width),
      box.height / (grid.rows * cell.height),
    );
    if (room === 1 || width <= NARROWEST_CELL) return { fontSize, squeeze: room, scale: (room * width) / usual };
  }
}

/** `grid` at about `scale` times the usual font, whether or not it then fits anything. */
export function zoomGrid(grid: Size, scale: number): Fit {
  const usual = usualCell();
  const most = Math.min(WIDEST_CELL * devicePixelRatio, LARGEST_CANVAS / grid.cols, LARGEST_CANVAS / 2.3 / grid.rows);
  const width = Math.max(NARROWEST_CELL, Math.round(Math.min(most, scale * usual)));
  return { fontSize: fontSizeFor(width), squeeze: 1, scale: width / usual };
}

/** In device pixels. A phone that is turned keeps its font. */
function usualCell(): number {
  const across = device.touch ? Math.min(screen.width, screen.height) : innerWidth;
  return Math.round((across < PHONE_WIDTH ? 7.2 : 8.4) * device.textSize * devicePixelRatio);
}

/** WebGL rounds a cell down to whole device pixels and the DOM renderer does not, so sizes just reach a whole number. */
function fontSizeFor(cellWidth: number): number {
  return Math.ceil((100 * cellWidth) / ADVANCE / devicePixelRatio + 1) / 100;
}

/** Measured as xterm.js measures. */
function cellOf(fontSize: number): Box {
  if (!ruler) return { width: fontSize * ADVANCE, height: fontSize * 1.4 };
  ruler.font = `${fontSize}px ${FONT_FAMILY}`;
  const { width, fontBoundingBoxAscent, fontBoundingBoxDescent } = ruler.measureText('W');
  return {
    width,
    height: Math.ceil((fontBoundingBoxAscent + fontBoundingBoxDescent) * devicePixelRatio) / devicePixelRatio,
  };
}
