import { DeferredText } from './deferred.ts';
import { route, type Size } from './filter.ts';
import { charactersOf, lineOf, linesBetween, mostHistory, textOf, unwrap, type Line } from './reading.ts';
import { Scanner } from './scanner.ts';
import type { Xterm } from './xterm/core.ts';
import { Internals, type Cell } from './xterm/internals.ts';

/** Text to search. Where there is `fresh`, a match counts only if it covers a character that is "+" there. */
export interface Passage {
  text: string;
  fresh?: string;
}

/** What may move the cursor off a line or erase it: all but what styles text, and erasing to the right. */
const BREAK = /([\b\n\v\f\r]|\x1b(?!\[[\d;:]*m|\[0?K|\[\?25[hl]|[\]\\()])(?:\[[0-?]*)?[ -/]*[0-~])/;
/** Characters of one wrapped line that are searched together, and lines that are searched again with the next ones. */
const LONGEST_LINE = 16_384;
const OVERLAP = 50;

/**
 * An emulator for reading output from some point on. It notes each line before anything can erase it, so no text is
 * missed however briefly it showed.
 */
export class Transcript {
  readonly #terminal: Xterm;
  readonly #internals: Internals;
  readonly #scanner = new Scanner();
  #lines: string[] = [];
  #mixed: Passage[] = [];
  /** Characters written since the last line was noted. */
  #unnoted = 0;
  #lineNoted = false;

  /** The terminal must be new. */
  constructor(terminal: Xterm) {
    this.#terminal = terminal;
    this.#internals = new Internals(terminal);
  }

  /** Rows of scrollback that a transcript needs in order to miss nothing. */
  static history(cols: number): number {
    return Math.ceil((3 * LONGEST_LINE) / cols);
  }

  resize({ cols, rows }: Size): void {
    this.#note();
    this.#internals.resize(cols, rows);
  }

  /** Whatever has been written so far is earlier output from now on. */
  begin(): void {
    this.#internals.markEarlier();
  }

  /** Takes a piece of output, as `Screen.pieces` cuts them, and notes no lines. */
  skim(bytes: Uint8Array): void {
    this.#internals.parseLazily(this.#filter(bytes));
  }

  /** Takes a piece of output, and notes its lines. Yields wherever other work may run. */
  *follow(bytes: Uint8Array): Generator<void, void> {
    const text = this.#filter(bytes);
    const lines = DeferredText.accepts(text) && !this.#internals.alternate ? text.split('\r\n') : [];
    // Past one screenful, plain lines are written on blank rows, and so are their own rendering.
    const plain = lines.slice(this.#terminal.rows, -1);
    if (plain.length === 0 || /[\0-\x1f\x7f]/.test(plain.join('')) || !this.#internals.printsAsIs)
      return yield* this.#stepThrough(text);
    yield* this.#stepThrough(`${lines.slice(0, this.#terminal.rows).join('\r\n')}\r\n`);
    this.#internals.parseLazily(`${plain.join('\r\n')}\r\n`);
    for (const line of plain) this.#lines.push(line);
    yield* this.#stepThrough(lines.at(-1) ?? '');
  }

  /** The lines noted since the last time, and with `screen` what shows now. Earlier output is left out. */
  take(screen: boolean): Passage[] {
    const passages = [{ text: this.#lines.join('\n') }];
    if (screen) {
      const grid = this.#internals.grid();
      let top = 0;
      while (top > -grid.history && grid.row(top).wrapped) top--;
      const rows = this.#cells(top, this.#terminal.rows);
      for (const cells of rows) this.#noteMixed(cells);
      const lines = rows.map((cells, index) => lineOf(grid, top + index, later(cells), false));
      passages.push({
        text: unwrap(lines)
          .map(({ text }) => text)
          .join('\n'),
      });
    }
    this.#lines = this.#lines.slice(-OVERLAP);
    return [...passages, ...this.#mixed.splice(0)];
  }

  /** The rows of later output, as they ended up. Of a full-screen program, these are the rows that it changed. */
  read(styled: boolean): { lines: Line[]; truncated: boolean } {
    const grid = this.#internals.grid();
    const { cols, rows } = this.#terminal;
    const cellsAt = (row: number): Cell[] => charactersOf(grid.row(row), cols);
    const isFresh = (row: number): boolean => cellsAt(row).some(({ earlier }) => !earlier);
    const all = Array.from({ length: grid.history + rows }, (_, index) => index - grid.history);
    if (this.#internals.alternate)
      return { lines: all.filter(isFresh).map((row) => lineOf(grid, row, cellsAt(row), styled)), truncated: false };
    const [first, last] = [all.find(isFresh), all.findLast(isFresh)];
    if (first === undefined || last === undefined) return { lines: [], truncated: false };
    const lines = linesBetween(first, last, (row) => lineOf(grid, row, later(cellsAt(row)), styled));
    return { lines, truncated: lines.length <= last - first || -first >= mostHistory(cols) };
  }

  #filter(bytes: Uint8Array): string {
    let text = '';
    const draw = (more: string): void => void (text += more);
    const routes = { draw, query: () => undefined, clipboard: () => undefined };
    this.#scanner.push(bytes, { text: draw, sequence: (sequence) => route(sequence, this.#terminal, routes) });
    return text;
  }

  *#stepThrough(text: string): Generator<void, void> {
    for (const [index, part] of text.split(BREAK).entries()) {
      if (!part) continue;
      const breaks = index % 2 === 1;
      if (breaks) this.#note();
      if (part === '\n' && !this.#lineNoted) this.#lines.push('');
      if (part === '\n') this.#lineNoted = false;
      this.#internals.parse(part);
      // REP prints too.
      if (!breaks || part.endsWith('b')) this.#unnoted += part.length;
      if (this.#unnoted > LONGEST_LINE) this.#note();
      if (breaks) yield;
    }
  }

  /** Notes the line that the cursor is on. */
  #note(): void {
    if (this.#unnoted === 0) return;
    const grid = this.#internals.grid();
    const highest = Math.max(-grid.history, grid.cursor.row - (this.#unnoted + LONGEST_LINE) / this.#terminal.cols);
    let top = grid.cursor.row;
    while (top > highest && grid.row(top).wrapped) top--;
    const cells = this.#cells(top, grid.cursor.row + 1).flat();
    this.#lines.push(textOf(later(cells)));
    this.#noteMixed(cells);
    this.#unnoted = 0;
    this.#lineNoted = true;
  }

  /** A full-screen program redraws only the cells that change, so its new text is made of old cells too. */
  #noteMixed(cells: Cell[]): void {
    if (!this.#internals.alternate) return;
    const fresh = cells.map(({ text, earlier }) => (earlier ? '-' : '+').repeat(text.length)).join('');
    if (fresh.includes('+') && fresh.includes('-')) this.#mixed.push({ text: textOf(cells), fresh });
  }

  #cells(from: number, to: number): Cell[][] {
    const grid = this.#internals.grid();
    return Array.from({ length: to - from }, (_, index) => charactersOf(grid.row(from + index), this.#terminal.cols));
  }
}

/** Earlier output is cut from both ends, and is spaces in between. */
function later(cells: Cell[]): Cell[] {
  const first = cells.findIndex(({ earlier }) => !earlier);
  return cells
    .slice(Math.max(0, first), cells.findLastIndex(({ earlier }) => !earlier) + 1)
    .map((cell) => (cell.earlier ? { ...cell, text: ' ' } : cell));
}
