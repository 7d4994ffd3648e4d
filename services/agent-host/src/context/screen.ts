import { momentAfter, slice, type Entry } from '@ptyline/recording';
import type { Masks } from '@ptyline/recording/masking';
import type { Turn } from '@ptyline/system';
import { unwrap, type Line, type Screen, type Size } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { isStatus } from '../questions/inset.ts';
import { MISSING } from './excerpt.ts';

/** Rows above the screen that are read only so that a secret which begins there is known. */
const ABOVE = 8;
const ASTERISK = 0x2a;

export function rowsOf(screen: Screen): Line[] {
  return screen.read(ABOVE);
}

/** The rows of a blank terminal after the entries between two cursors, with a line for each part that is missing. */
export async function redrawn(
  entries: Entry[],
  from: number,
  to: number,
  size: Size,
  fullScreen: boolean,
  turn: Turn,
): Promise<Line[]> {
  const screen = headlessScreen(size, ABOVE);
  const enter = (): string =>
    fullScreen === screen.inputModes.alternateScreen ? '' : `\x1b[?1049${fullScreen ? 'h' : 'l'}`;
  const skip = (): void => void screen.write(Buffer.from(`\x18${enter()}\r\n${MISSING}\r\n`));
  screen.write(Buffer.from(enter()));
  let at = from;
  for (const whole of entries) {
    if (momentAfter(whole).cursor <= from) continue;
    const entry = slice(whole, from);
    if (entry.cursor > at) skip();
    at = momentAfter(entry).cursor;
    if (entry.type === 'resize') screen.resize(entry);
    for (const piece of 'data' in entry ? screen.pieces(entry.data) : []) {
      screen.write(piece);
      if (turn.over) await turn.next();
    }
  }
  // The exit takes the last position, and is no entry.
  if (at < to - 1) skip();
  return rowsOf(screen);
}

/** What shows, masked, with its wrapped lines whole. An answer's status row would only confuse the model. */
export function screenText(rows: Line[], cols: number, masks: Masks): string {
  // zsh, fish and editors break a long line themselves, so a full row may go on although it is not marked as wrapped.
  const filled = rows.map((row, index) => ({
    ...row,
    wrapped: row.wrapped || (rows[index - 1]?.text.trimEnd().length ?? 0) >= cols,
  }));
  const [asMarked, asFilled] = [maskRows(rows, masks), maskRows(filled, masks)];
  const masked = rows.map((row, index) => {
    const bytes = asMarked[index]?.map((byte, at) => (asFilled[index]?.[at] === ASTERISK ? ASTERISK : byte));
    return { ...row, text: Buffer.from(bytes ?? []).toString() };
  });
  return unwrap(masked.filter(({ row }) => row >= 0))
    .map(({ text }) => text.trimEnd())
    .filter((line) => !isStatus(line, cols))
    .join('\n')
    .replace(/\ufffd{2,}/g, '\ufffd')
    .replace(/^\n+/, '')
    .trimEnd();
}

/** Each row's bytes. A mask keeps their number. */
function maskRows(rows: Line[], masks: Masks): Buffer[] {
  const lines = unwrap(rows);
  const bytes = Buffer.from(masks.apply(lines.map(({ text }) => text).join('\n')));
  let at = -1;
  return lines.flatMap((line) => {
    at++;
    return line.rows.map(({ text }) => bytes.subarray(at, (at += Buffer.byteLength(text))));
  });
}
