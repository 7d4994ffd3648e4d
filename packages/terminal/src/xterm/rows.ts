import { isHidden } from '../style.ts';
import { CODE_POINT, COMBINED, coreOf, WIDTH_SHIFT, type Core, type RawLine, type Xterm } from './core.ts';
import type { Internals } from './internals.ts';

/** Rows that are one line of text, without the spaces at its end. */
export interface WholeLine {
  text: string;
  rows: number;
}

/** The top row of the scroll region, as it is about to leave. */
export interface Leaving {
  row: number;
  text: string;
  /** Its line goes on in the next row. */
  wraps: boolean;
}

/** A terminal's text, for a reader that looks after every line of output. A row is read again only once it changes. */
export class Rows {
  readonly #terminal: Xterm;
  readonly #core: Core;
  readonly #internals: Internals;

  constructor(terminal: Xterm, internals: Internals) {
    this.#terminal = terminal;
    this.#core = coreOf(terminal);
    this.#internals = internals;
  }

  get alternate(): boolean {
    return this.#internals.alternate;
  }

  /** The cursor starts the last row of the main screen, where a line of text would show as it is and scroll the rest. */
  get appending(): boolean {
    this.#internals.catchUp();
    const { x, y, scrollTop, scrollBottom } = this.#core.buffers.active;
    if (x > 0 || y !== this.#terminal.rows - 1 || scrollTop > 0 || scrollBottom !== y || this.alternate) return false;
    return this.#internals.printsAsIs && this.#core.coreService.decPrivateModes.wraparound;
  }

  /** What shows, from the top. */
  lines(): WholeLine[] {
    this.#internals.catchUp();
    const { lines, ybase, scrollTop } = this.#core.buffers.active;
    // As after a keyframe, the oldest row goes on from nothing: not from a row that is later inserted above it.
    this.#core.buffers.active.setWrapped(0, false);
    const whole: WholeLine[] = [];
    for (let row = 0, { rows } = this.#terminal; row < rows;) {
      const first = row;
      let text = textOf(lines.get(ybase + row++));
      while (row < rows && row !== scrollTop && lines.get(ybase + row).isWrapped)
        text += textOf(lines.get(ybase + row++));
      whole.push({ text: text.trimEnd(), rows: row - first });
    }
    return whole;
  }

  /** `leaves` is called while output is being parsed, whenever a line feed or a wrap is about to scroll. */
  beforeScroll(leaves: (row: Leaving) => void): void {
    const service = this.#core._bufferService;
    const scroll = service.scroll.bind(service);
    service.scroll = (pen, wrapping = false) => {
      const { lines, ybase, scrollTop: row, scrollBottom } = this.#core.buffers.active;
      const wraps = row < scrollBottom ? lines.get(ybase + row + 1).isWrapped : wrapping;
      leaves({ row, text: textOf(lines.get(ybase + row)), wraps });
      scroll(pen, wrapping);
    };
  }

  /** Puts an asterisk in each cell that `mask` changes, on both screens and in the scrollback. It keeps a text's length. */
  conceal(mask: (lines: string[]) => string[]): void {
    this.#internals.rework(() => this.#conceal(mask));
  }

  #conceal(mask: (lines: string[]) => string[]): void {
    const groups: RawLine[][] = [];
    for (const { lines } of [this.#core.buffers.normal, this.#core.buffers.alt]) {
      for (let index = 0; index < lines.length; index++) {
        const line = lines.get(index);
        if (index > 0 && line.isWrapped) groups.at(-1)?.push(line);
        else groups.push([line]);
      }
    }
    const texts = groups.map((rows) => rows.map(textOf).join(''));
    for (const [index, masked] of mask(texts).entries()) {
      if (masked === texts[index]) continue;
      let at = 0;
      for (const line of groups[index] ?? []) {
        for (const [col, text] of cellsOf(line).entries()) {
          if (!masked.startsWith(text, at)) line._data[3 * col] = ASTERISK;
          at += text.length;
        }
        line._cacheValid = false;
      }
    }
  }
}

const ASTERISK = 0x2a | (1 << WIDTH_SHIFT);
const PEN = { fg: 0, bg: 0, underline: 0, link: 0 };

/** Up to the last cell that was written. The second half of a wide character is empty, and what is hidden is a space. */
function cellsOf({ _data: data, _combined: combined, length }: RawLine): string[] {
  let used = length;
  while (used > 0 && ((data[3 * used - 3] ?? 0) & (COMBINED | CODE_POINT)) === 0) used--;
  const cells: string[] = [];
  for (let col = 0; col < used; col++) {
    const content = data[3 * col] ?? 0;
    PEN.fg = data[3 * col + 1] ?? 0;
    if (content === 0) cells.push('');
    else if (isHidden(PEN)) cells.push(' ');
    else cells.push(content & COMBINED ? (combined[col] ?? '') : String.fromCodePoint(content & CODE_POINT || 0x20));
  }
  return cells;
}

/** It is kept where xterm.js keeps a row's text, since every change to the row marks that as stale. */
function textOf(line: RawLine): string {
  if (!line._cacheValid) [line._cache, line._cacheValid, line._cacheTrimmed] = [cellsOf(line).join(''), true, true];
  return line._cache;
}
