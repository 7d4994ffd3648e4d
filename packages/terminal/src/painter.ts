import type { Cell, Charsets, Grid, Internals, Pen, Row } from './xterm/internals.ts';
import { ST } from './scanner.ts';
import { background, changeStyle, PLAIN } from './style.ts';

/** Characters of hyperlink targets in one painting. Past this, links are painted as plain text. */
const LINK_BUDGET = 2 * 1024 * 1024;

export const ASCII: Charsets = { designators: ['B', 'B', 'B', 'B'], level: 0 };
const SHIFTS = ['\x0f', '\x0e', '\x1bn', '\x1bo'];

export function moveTo(row: number, col: number): string {
  return `\x1b[${row + 1};${col + 1}H`;
}

/** Writes cells as VT text, for a terminal that starts with a plain pen, ASCII and the default modes. */
export class Painter {
  readonly #internals: Internals;
  #text = '';
  #pen = PLAIN;
  #charsets = ASCII;
  #linkBudget = LINK_BUDGET;

  constructor(internals: Internals) {
    this.#internals = internals;
  }

  get text(): string {
    return this.#text;
  }

  add(text: string): void {
    this.#text += text;
  }

  pen(to: Pen): void {
    this.#text += changeStyle(this.#pen, to);
    if (to.link !== this.#pen.link) {
      const link = this.#linkBudget > 0 ? this.#internals.link(to.link) : undefined;
      const target = link ? `${link.id ? `id=${link.id}` : ''};${link.uri}` : ';';
      this.#linkBudget -= target.length;
      this.#text += `\x1b]8;${target}${ST}`;
    }
    this.#pen = to;
  }

  charsets(to: Charsets): void {
    to.designators.forEach((designator, slot) => {
      if (designator !== this.#charsets.designators[slot]) this.#text += `\x1b${'()*+'.charAt(slot)}${designator}`;
    });
    if (to.level !== this.#charsets.level) this.#text += SHIFTS[to.level] ?? '';
    this.#charsets = to;
  }

  /** Paints a blank screen from its home position, letting `history` rows scroll off the top. */
  grid(grid: Grid, history: number, cols: number, rows: number): void {
    let filled = false;
    for (let index = -history; index < rows; index++) {
      const row = grid.row(index);
      if (index > -history) {
        if (row.wrapped && rows > 1) this.#wrap(row, filled, grid.row(index - 1).cell(cols - 1), cols);
        else this.#newLine();
      }
      filled = this.row(row, cols);
    }
    this.pen(PLAIN);
  }

  /** Paints a blank row from its first column. True if it printed in the last one, which leaves a wrap pending. */
  row(row: Row, cols: number): boolean {
    const used = row.used(cols);
    let col = 0;
    let printed = false;
    while (col < used) {
      const cell = row.cell(col);
      printed = isPrintable(cell, col, cols);
      if (printed) {
        this.pen(cell);
        const more = cell.width === 1 ? row.alike(col + 1, used) : '';
        this.#text += cell.text + more;
        col += cell.width + more.length;
        continue;
      }
      const pen = background(cell);
      let end = col + 1;
      for (; end < used; end++) {
        const next = row.cell(end);
        if (isPrintable(next, end, cols) || background(next).bg !== pen.bg) break;
      }
      if (pen !== PLAIN) {
        this.pen(pen);
        this.#text += `\x1b[${end - col}X`;
      }
      if (end < used) this.#text += `\x1b[${end - col}C`;
      col = end;
    }
    return printed && col >= cols;
  }

  #newLine(): void {
    // A scroll fills the new row with the pen's background.
    if (background(this.#pen) !== PLAIN) this.pen(PLAIN);
    this.#text += '\r\n';
  }

  /** Moves to the next row by wrapping, which is the only way to tell a terminal that two rows are one line. */
  #wrap(row: Row, aboveFilled: boolean, aboveLast: Cell, cols: number): void {
    const first = row.cell(0);
    if (aboveFilled && isPrintable(first, 0, cols) && background(first) === PLAIN) return;
    this.pen(PLAIN);
    this.#text += `${aboveFilled ? '' : `\x1b[${cols}G `} \r\x1b[X`;
    if (aboveFilled) return;
    this.pen(background(aboveLast));
    this.#text += `\x1b[A\x1b[${cols}G\x1b[X\x1b[B\r`;
  }
}

export function isPrintable(cell: Cell, col: number, cols: number): boolean {
  return cell.text !== '' && cell.width > 0 && col + cell.width <= cols;
}
