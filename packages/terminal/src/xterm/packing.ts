/**
 * xterm.js keeps a row as 12 bytes a cell, outside the heap. A packed row has no cells, and keeps them in its text cache,
 * at about a byte each. Parsing never reads a packed row, and gives one new cells when it reuses it.
 */
import { WIDTH_SHIFT, type Core, type RawLine } from './core.ts';

const NO_CELLS = new Uint32Array();
/** Each is followed by whole words, in halves. Any other unit is the code of a narrow cell. */
const [CONTENT, STYLE] = [1, 2];
const NARROW = 1 << WIDTH_SHIFT;

/** Packs rows as they enter the scrollback. The terminal must be read only through this folder. */
export function packScrollback(core: Core): void {
  const service = core._bufferService;
  const scroll = service.scroll.bind(service);
  service.scroll = (pen, wrapping) => {
    scroll(pen, wrapping);
    const { lines, ybase } = core.buffers.active;
    // Text that wraps may yet clear the end of the row that it has just left.
    if (ybase > 1) pack(lines.get(ybase - 2));
  };
}

/** For work that changes the scrollback. */
export function whileUnpacked(core: Core, work: () => void): void {
  const history = (): RawLine[] => {
    const { lines, ybase } = core.buffers.normal;
    return Array.from({ length: ybase }, (_, index) => lines.get(index));
  };
  for (const line of history()) {
    if (line.length > 0) continue;
    line._data = wordsOf(line);
    [line.length, line._cache] = [line._data.length / 3, ''];
  }
  work();
  history().forEach(pack);
}

/** Three for each cell. Those of a packed row are a copy. */
export function wordsOf(line: RawLine): Uint32Array {
  if (line.length > 0) return line._data;
  const packed = line._cache;
  let at = 0;
  const word = (): number => (packed.charCodeAt(at++) << 16) | packed.charCodeAt(at++);
  const words = new Uint32Array(3 * packed.length);
  let [end, fg, bg] = [0, 0, 0];
  while (at < packed.length) {
    const unit = packed.charCodeAt(at++);
    if (unit === STYLE) {
      fg = word();
      bg = word();
      continue;
    }
    words[end++] = unit === CONTENT ? word() : NARROW + unit;
    words[end++] = fg;
    words[end++] = bg;
  }
  return words.subarray(0, end);
}

function pack(line: RawLine): void {
  if (line.length === 0) return;
  const words = line._data;
  const units: number[] = [];
  for (let at = 0, fg = 0, bg = 0; at < words.length; at += 3) {
    if (words[at + 1] !== fg || words[at + 2] !== bg) {
      fg = words[at + 1] ?? 0;
      bg = words[at + 2] ?? 0;
      units.push(STYLE, fg >>> 16, fg & 0xffff, bg >>> 16, bg & 0xffff);
    }
    const content = words[at] ?? 0;
    const code = content - NARROW;
    if (code === 0 || (code > STYLE && code <= 0xffff)) units.push(code);
    else units.push(CONTENT, content >>> 16, content & 0xffff);
  }
  line._cache = String.fromCharCode(...units);
  line._cacheValid = false;
  line._data = NO_CELLS;
  line.length = 0;
}
