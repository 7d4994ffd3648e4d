import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Display } from '@ptyline/client';
import type { KeyframePart } from '@ptyline/protocol';
import { moveTo, printable, type Screen, type Size } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { PEN } from '../qr.ts';
import { Canvas, lastScreen } from './canvas.ts';

/** Enough for the emulator to refill a taller screen as the host's does. The person scrolls in their own terminal. */
const SCROLLBACK = 500;
/** A controller's terminal is briefly a different size while its resize is on its way to the host. */
const RESIZE_GRACE = 1000;
/** How long output may be parsed before the keyboard gets a turn. */
const TURN = 16;
const CURSOR_UP = /\x1b\[\d*A/;

export interface DisplayOptions {
  write(this: void, text: string): void | Promise<void>;
  /** Null where the output is not a terminal. */
  size(): Size | null;
  controlling(): boolean;
  skipped(): void;
  /** The terminal now has the session's size for the first time, and could take its scrollback. */
  wantsHistory(): void;
}

/**
 * Shows a session on the person's terminal. At the session's exact size its bytes pass straight through, so scrollback
 * and selection are the terminal's own. At any other size it is painted from the emulator, on the alternate screen.
 */
export class TerminalDisplay implements Display {
  /** When it last wrote modes, to which a terminal may answer with a focus report. */
  restoredAt = -Infinity;
  readonly #options: DisplayOptions;
  readonly #screen: Screen = headlessScreen({ cols: 80, rows: 24 }, SCROLLBACK);
  #mode: 'blank' | 'direct' | Canvas = 'blank';
  #closed = false;
  #hasScrolledAway = false;
  #overlay: string[] = [];
  #aside = false;
  #picture: string[] = [];
  /** The rows that the overlay covers now, in direct mode. */
  #covered: number[] = [];
  /** Some of the overlay or the output is left in unknown rows. Redrawing must wait until the sizes agree, or it would scroll. */
  #smudged = false;
  /** Output that goes back up relies on where the rows were, and they may have moved in a resize that it knew nothing of. */
  #wentUpAt = -Infinity;
  #grace: NodeJS.Timeout | undefined;

  constructor(options: DisplayOptions) {
    this.#options = options;
  }

  keyframe(keyframe: KeyframePart): void | Promise<void> {
    const direct = this.#fits(keyframe);
    const stays = direct ? this.#mode === 'direct' : this.#mode instanceof Canvas;
    const before = stays ? this.#uncover() : this.#leave();
    const { reset, paint } = this.#screen.restore(keyframe);
    this.restoredAt = performance.now();
    if (!keyframe.full) this.#options.skipped();
    if (stays && this.#mode instanceof Canvas) return this.#mode.schedule();
    if (!direct) return this.#options.write(before + this.#enterCanvas());
    this.#mode = 'direct';
    return this.#options.write(before + (stays ? reset : this.#scrollAway()) + paint + this.#cover());
  }

  output(data: Uint8Array, controlling: boolean): void | Promise<void> {
    if (this.#closed) return;
    const uncovered = this.#uncover();
    const turnEnds = performance.now() + TURN;
    let text = '';
    let taken = 0;
    for (const piece of this.#screen.pieces(data)) {
      text += this.#screen.write(piece, { clipboard: controlling });
      taken += piece.length;
      if (performance.now() > turnEnds) break;
    }
    if (CURSOR_UP.test(text)) this.#wentUpAt = performance.now();
    const written =
      this.#mode instanceof Canvas ? this.#mode.took(text) : this.#options.write(uncovered + text + this.#cover());
    if (taken === data.length && performance.now() <= turnEnds) return written;
    return Promise.all([written, yieldTurn()]).then(() =>
      taken < data.length ? this.output(data.subarray(taken), controlling) : undefined,
    );
  }

  resize(size: Size): void {
    const leaving = this.#mode === 'direct' && !this.#fits(size) && !this.#options.controlling();
    const before = leaving ? this.#leave() : this.#uncover();
    this.#screen.resize(size);
    this.#smudged ||= performance.now() - this.#wentUpAt < RESIZE_GRACE;
    void this.#options.write(before + (leaving ? this.#enterCanvas() : this.#cover()));
    this.reconsider();
  }

  /** A resize moves the terminal's rows, and the overlay with them. */
  terminalResized(): void {
    this.#smudged ||= this.#covered.splice(0).length > 0;
    this.reconsider();
  }

  /** Chooses between the two ways of showing, after either size has changed. */
  reconsider(patient = true): void {
    clearTimeout(this.#grace);
    const fits = this.#fits(this.#screen.size);
    if (this.#mode instanceof Canvas && fits) {
      const first = !this.#hasScrolledAway;
      const text = this.#leave() + this.#scrollAway() + this.#screen.repaint();
      this.#mode = 'direct';
      this.#smudged = false;
      this.restoredAt = performance.now();
      void this.#options.write(text + this.#cover());
      if (first) this.#options.wantsHistory();
    } else if (this.#mode instanceof Canvas) {
      this.#mode.invalidate();
    } else if (this.#mode === 'direct' && !fits) {
      if (patient && this.#options.controlling()) this.#grace = setTimeout(() => this.reconsider(false), RESIZE_GRACE);
      else void this.#options.write(this.#leave() + this.#enterCanvas());
    } else if (this.#mode === 'direct' && this.#smudged) {
      this.#smudged = false;
      this.restoredAt = performance.now();
      void this.#options.write(this.#screen.redraw() + this.#cover());
    }
  }

  /**
   * Shows lines over the session, or none. A single line that is `aside` hides no text, if any row has room for it.
   * `picture` is a QR code, which goes beside them at the right edge if all of it fits.
   */
  setOverlay(lines: string[], aside: boolean, picture: string[]): void {
    [this.#overlay, this.#aside, this.#picture] = [lines, aside && lines.length === 1, picture];
    if (this.#mode instanceof Canvas) this.#mode.schedule();
    else if (this.#mode === 'direct') void this.#options.write(this.#uncover() + this.#cover());
  }

  /** The text that gives the terminal back. `keep` leaves the last screen on show, as a program that ends would. */
  close(keep: boolean): string {
    clearTimeout(this.#grace);
    const painted = this.#mode instanceof Canvas;
    const text = this.#leave();
    this.#mode = 'blank';
    this.#closed = true;
    return painted && keep ? text + lastScreen(this.#screen, this.#options.size()?.cols) : text;
  }

  #fits({ cols, rows }: Size): boolean {
    const size = this.#options.size();
    return !size || (size.cols === cols && size.rows === rows);
  }

  #leave(): string {
    return this.#mode instanceof Canvas
      ? this.#mode.close()
      : this.#mode === 'direct'
        ? this.#uncover() + this.#screen.leave()
        : '';
  }

  /** Moves what the person had on screen into their scrollback, once. */
  #scrollAway(): string {
    const text = this.#hasScrolledAway ? '' : '\n'.repeat(Math.max(0, (this.#options.size()?.rows ?? 0) - 1));
    this.#hasScrolledAway = true;
    return text;
  }

  #enterCanvas(): string {
    this.#mode = new Canvas(
      this.#screen,
      this.#options.write,
      () => this.#options.size() ?? this.#screen.size,
      (size, cursorRow) => this.#overlayRows(size, cursorRow),
    );
    return this.#mode.open();
  }

  /** By row. It goes at the top, unless the cursor is there. */
  #overlayRows({ cols, rows }: Size, cursorRow: number): Map<number, string> {
    const lines = this.#overlay.slice(0, rows);
    const top = cursorRow < lines.length ? rows - lines.length : 0;
    const paint = (line: string): string =>
      `\r\x1b[2K\x1b[?7l\x1b[7m${[...` ${printable(line)} `].slice(0, cols).join('')}\x1b[0m\x1b[?7h`;
    const painted = new Map(lines.map((line, index) => [top + index, paint(line)]));
    const [height, col] = [this.#picture.length, cols - (this.#picture[0]?.length ?? 0)];
    const first = top === 0 ? lines.length : top - height;
    if (col < 0 || lines.length + height > rows) return painted;
    for (const [index, line] of this.#picture.entries())
      painted.set(first + index, `${moveTo(first + index, col)}\x1b[?7l${PEN}${line}\x1b[0m\x1b[?7h`);
    return painted;
  }

  /** At the right end of the lowest row with room. Each character beyond ASCII is given two cells. */
  #asideRow(): Map<number, string> | null {
    const { lines, cursor, size } = this.#screen;
    const text = ` ${printable(this.#overlay.join(''))} `;
    const cells = (line: string): number => line.replace(/[^ -~]/g, '..').length;
    const col = size.cols - cells(text);
    const row = lines.findLastIndex((line, index) => index !== cursor.row && cells(line.trimEnd()) < col);
    return row < 0 ? null : new Map([[row, `${moveTo(row, col)}\x1b[?7l\x1b[7m${text}\x1b[0m\x1b[?7h`]]);
  }

  #cover(): string {
    if (
      this.#overlay.length === 0 ||
      this.#mode !== 'direct' ||
      !this.#options.size() ||
      !this.#fits(this.#screen.size)
    )
      return '';
    const rows =
      (this.#aside ? this.#asideRow() : null) ?? this.#overlayRows(this.#screen.size, this.#screen.cursor.row);
    this.#covered = [...rows.keys()];
    return this.#screen.around([...rows].map(([row, text]) => moveTo(row, 0) + text).join(''));
  }

  /** The overlay comes off before any output, so that it never scrolls into the scrollback. */
  #uncover(): string {
    const rows = this.#covered.splice(0);
    return rows.length === 0
      ? ''
      : this.#screen.around(rows.map((row) => moveTo(row, 0) + this.#screen.paintRow(row)).join(''));
  }
}
