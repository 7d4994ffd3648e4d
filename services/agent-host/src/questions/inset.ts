import type { Screen } from '@ptyline/terminal';
import { cutToRows, lastStyle, rowsOf, unstyled } from './styled-lines.ts';

const RESET = '\x1b[0m';
export const faint = (text: string): string => `\x1b[0;2m${text}${RESET}`;

/** The last row of an answer in progress. It is how the answer is found again, wherever the screen has moved it. */
export const STATUS = { thinking: 'assistant is thinking… Ctrl-C stops', answering: '… Ctrl-C stops' };
const fitted = (status: string, cols: number): string => status.slice(0, cols - 1).trimEnd();
export const isStatus = (row: string, cols: number): boolean =>
  Object.values(STATUS).some((status) => row === fitted(status, cols));
const heading = (rest: string): string => `\x1b[0;1;35massistant${RESET}${rest && faint(rest)}`;
/** The share of the screen that an answer wants to have above whatever follows it. */
const ROOM = 0.25;

/**
 * Text that grows above a live prompt. Each drawing pushes the rows below it down and puts the cursor back on its cell
 * by relative moves, so the shell's editor never learns of it.
 */
export class Inset {
  /** What is not yet on the screen for good. The last line has not ended. */
  #lines = [''];
  /** The start of the first of them that shows already. */
  #shown = '';
  #status = STATUS.thinking;
  #drawn: string[] = [];
  #headed = false;
  #overtaken = false;
  #ending: string[] | null = null;
  #finished = false;

  /** One that an earlier host left unfinished. */
  static abandoned(): Inset {
    const inset = new Inset();
    inset.#drawn = Object.values(STATUS);
    return inset;
  }

  get finished(): boolean {
    return this.#finished;
  }

  get waiting(): boolean {
    return !this.#finished && (this.#ending !== null || this.#hasText || this.#drawn[0] !== this.#status);
  }

  add(text: string): void {
    if (!text) return;
    this.#lines.push(...`${this.#lines.pop()}${text}`.split('\n'));
    this.#status = STATUS.answering;
  }

  /** These lines take the status row's place. */
  end(lines: string[]): void {
    this.#ending ??= lines;
    this.#finished ||= lines.length === 0 && this.#drawn.length === 0 && !this.#hasText;
  }

  /** A command has run below it, so the rest belongs at the new prompt. */
  overtake(): void {
    this.#overtaken = this.#drawn.length > 0;
  }

  /** The text that brings this screen up to date, or none if that must wait. `tops` are rows above which it may start. */
  draw(screen: Screen, tops: number[]): string {
    const back = screen.wayBack();
    if (back === null) return '';
    const rows = screen.lines;
    const sheet = new Sheet(screen, rows);
    const { cols, rows: height } = screen.size;
    const fit = (status: string): string => fitted(status, cols);
    const old = rows.slice(0, sheet.home).findLastIndex((row) => this.#drawn.some((status) => row === fit(status)));

    const stays = old >= 0 && !(this.#overtaken && this.#hasText);
    const places = [...(stays ? [old] : []), ...tops.filter((top) => top > old).map((top) => top - 1)];
    const place = [height * ROOM, 1].flatMap((room) => places.filter((row) => row + sheet.free >= room))[0];
    if (place === undefined) return '';

    let status = old;
    const moves = !stays || place !== old;
    if (moves && old >= 0) sheet.replace(old, faint(fit('…')));
    if (moves) status = sheet.open(place + 1, 1);
    const above = rows.slice(Math.max(0, old - rowsOf(this.#shown, cols)), Math.max(0, old));
    if (moves || squeezed(above.join('')) !== squeezed(unstyled(this.#shown))) this.#leaveShown();
    if (this.#hasText && (moves || !this.#headed) && !this.#shown) {
      this.#lines.unshift(heading(this.#headed ? ', continued' : ''));
      this.#headed = true;
    }
    if (this.#ending) this.#lines.splice(-1, 1, ...this.#lines.slice(-1).filter(Boolean), ...this.#ending, '');
    // Erasing it first keeps it out of the recording's text.
    if (!moves && (this.#ending || this.#drawn[0] !== this.#status)) sheet.replace(status, '');
    status = this.#write(sheet, status, cols);

    if (this.#ending) sheet.remove(status);
    else if (moves || this.#drawn[0] !== this.#status) sheet.replace(status, faint(fit(this.#status)));
    [this.#drawn, this.#overtaken, this.#finished] = [[this.#status], this.#overtaken && !moves, this.#ending !== null];
    return sheet.finish() + back;
  }

  get #hasText(): boolean {
    return this.#lines.length > 1 || this.#lines[0] !== this.#shown;
  }

  /** An unfinished line is written again from its start, so that whatever masks the recording reads it whole. */
  #write(sheet: Sheet, first: number, cols: number): number {
    let status = first;
    const room = status + sheet.free;
    const lines = this.#lines.flatMap((line) => cutToRows(line, cols, room));
    const open = lines.pop() ?? '';
    const left = [...lines.map((line) => `${line}${RESET}\r\n`), ...(open && this.#hasText ? [open + RESET] : [])];
    for (let had = this.#shown ? rowsOf(this.#shown, cols) : 0; left.length > 0; had = 0) {
      let [text, rows] = ['', 0];
      while (left[0] !== undefined && rows + rowsOf(left[0], cols) <= room) {
        rows += rowsOf(left[0], cols);
        text += left.shift();
      }
      status = sheet.open(status, rows - had) + rows - had;
      sheet.print(status - rows, text, text.endsWith('\n') ? status : status - 1);
    }
    [this.#lines, this.#shown] = [[open], open];
    return status;
  }

  /** The unfinished line cannot be added to where it is, so its rest is a line of its own. */
  #leaveShown(): void {
    if (!this.#shown) return;
    const rest = (this.#lines.shift() ?? '').slice(this.#shown.length);
    if (unstyled(rest).trim()) this.#lines.unshift(lastStyle(this.#shown) + rest.trimStart());
    else if (this.#lines.length === 0) this.#lines = [''];
    this.#shown = '';
  }
}

const squeezed = (text: string): string => text.replace(/\s/g, '');

/** One drawing, which keeps track of the rows that it moves. */
class Sheet {
  /** The row of the editor's cursor. */
  home: number;
  /** Blank rows at the foot of the screen. */
  free: number;
  readonly #size: Screen['size'];
  #row: number;
  #text = RESET;

  constructor({ size, cursor }: Screen, rows: string[]) {
    this.#size = size;
    this.#row = this.home = cursor.row;
    this.free = size.rows - 1 - Math.max(cursor.row, rows.findLastIndex(Boolean));
  }

  /** Puts blank rows above a row, and gives the first. Scrolling at the foot sends the top rows to the scrollback. */
  open(above: number, count: number): number {
    if (count <= 0) return above;
    const scrolls = Math.max(0, count - this.free);
    if (scrolls > 0) this.print(this.#size.rows - 1, '\x1bD'.repeat(scrolls));
    this.print(above - scrolls, `\x1b[${count}L`);
    this.home += count - scrolls;
    this.free -= count - scrolls;
    return above - scrolls;
  }

  replace(row: number, text: string): void {
    this.print(row, `\x1b[${this.#size.cols}P${text}`);
  }

  remove(row: number): void {
    this.print(row, '\x1b[M');
    this.home--;
  }

  print(row: number, text: string, endsIn = row): void {
    const down = row - this.#row;
    this.#text += `\r${down === 0 ? '' : `\x1b[${Math.abs(down)}${down > 0 ? 'B' : 'A'}`}${text}`;
    this.#row = endsIn;
  }

  finish(): string {
    this.print(this.home, '');
    return this.#text;
  }
}
