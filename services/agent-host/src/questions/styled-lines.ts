/** Lines of printable text in which each style replaces the one before, as `Prose` writes them. */
import { widthOf } from '@ptyline/terminal/prose';

const STYLE = /\x1b\[[\d;]*m/g;
const PIECE = /\x1b\[[\d;]*m|[^\r\n]/gu;

export const unstyled = (line: string): string => line.replace(STYLE, '');

export const lastStyle = (line: string): string => line.match(STYLE)?.at(-1) ?? '';

export const rowsOf = (line: string, cols: number): number => rowStarts(line, cols).length;

/** The line in parts of at most so many rows. */
export function cutToRows(line: string, cols: number, rows: number): string[] {
  const starts = rowStarts(line, cols).filter((_start, row) => row % rows === 0);
  let style = '';
  return starts.map((start, at) => {
    const part = style + line.slice(start, starts[at + 1]);
    style = lastStyle(part);
    return part;
  });
}

function rowStarts(line: string, cols: number): number[] {
  const starts = [0];
  let col = 0;
  for (const { 0: piece, index } of line.matchAll(PIECE)) {
    const width = piece.startsWith('\x1b') ? 0 : widthOf(piece);
    if (col + width > cols) starts.push(index);
    col = col + width > cols ? width : col + width;
  }
  return starts;
}
