import { isPrintable } from './painter.ts';
import type { Span } from './spans.ts';
import { changeStyle, isHidden, styleOf } from './style.ts';
import type { Cell, Grid, Row } from './xterm/internals.ts';

/** A row as a person sees it. */
export interface Line {
  /** Row 0 is the top of the screen, and scrollback is negative. */
  row: number;
  /** With the spaces that were written at its end. */
  text: string;
  /** It continues the row above. */
  wrapped: boolean;
  spans?: Span[];
}

/** Cells and spans of scrollback in one reading, which bound its size and the time that it takes. */
const HISTORY_CELLS = 1_000_000;
const HISTORY_SPANS = 50_000;

export const mostHistory = (cols: number): number => Math.floor(HISTORY_CELLS / cols);

/** A row's characters, one for each cell or pair of cells. What a person cannot see is spaces. */
export function charactersOf(row: Row, cols: number): Cell[] {
  const cells: Cell[] = [];
  for (let col = 0, used = row.used(cols); col < used;) {
    const cell = row.cell(col);
    const shows = isPrintable(cell, col, cols) && !isHidden(cell);
    cells.push(shows ? cell : { ...cell, text: ' ', width: 1 });
    col += shows ? cell.width : 1;
  }
  return cells;
}

export const textOf = (cells: Cell[]): string => cells.reduce((text, cell) => text + cell.text, '');

export function lineOf(grid: Grid, row: number, cells: Cell[], styled: boolean): Line {
  return { row, text: textOf(cells), wrapped: grid.row(row).wrapped, ...(styled && { spans: spansOf(cells) }) };
}

/** The rows from `first` to `last`, less the earliest of them if the scrollback has too many spans. */
export function linesBetween(first: number, last: number, lineAt: (row: number) => Line): Line[] {
  const lines: Line[] = [];
  for (let row = last, spans = 0; row >= first && spans < HISTORY_SPANS; row--) {
    const line = lineAt(row);
    lines.push(line);
    if (row < 0) spans += line.spans?.length ?? 0;
  }
  return lines.reverse();
}

/** Rows that are one line of text, which wrapped. */
export function unwrap(lines: Line[]): { text: string; rows: Line[] }[] {
  const whole: { text: string; rows: Line[] }[] = [];
  for (const line of lines) {
    const last = whole.at(-1);
    if (line.wrapped && last?.rows.at(-1)?.row === line.row - 1) {
      last.text += line.text;
      last.rows.push(line);
    } else {
      whole.push({ text: line.text, rows: [line] });
    }
  }
  return whole;
}

function spansOf(cells: Cell[]): Span[] {
  const spans: Span[] = [];
  for (const [index, cell] of cells.entries()) {
    const [before, last] = [cells[index - 1], spans.at(-1)];
    const joined = [...cell.text].length > 1;
    if (before && last && !joined && !last.joined && before.width === cell.width && !changeStyle(before, cell))
      last.text += cell.text;
    else
      spans.push({
        text: cell.text,
        ...styleOf(cell),
        ...(cell.width > 1 && { wide: true }),
        ...(joined && { joined }),
      });
  }
  const last = spans.at(-1);
  if (last && Object.keys(last).length === 1 && !(last.text = last.text.trimEnd())) spans.pop();
  return spans;
}
