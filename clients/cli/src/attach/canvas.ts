import { moveTo, type Screen, type Size } from '@ptyline/terminal';

const FRAME = 16;
/** What does not show on a screen and so must be passed on: clipboard writes and notifications. */
const OSC = /\x1b\](\d+)[^\x07\x1b]*(?:\x07|\x1b\\)/g;
const PASSED_ON = new Set(['9', '52', '777']);

/** Paints a session on the alternate screen of a terminal of another size, cropped to keep the cursor in sight. */
export class Canvas {
  readonly #screen: Screen;
  readonly #write: (text: string) => void | Promise<void>;
  readonly #size: () => Size;
  readonly #overlay: (size: Size, cursorRow: number) => Map<number, string>;
  #painted: string[] = [];
  #settings = { on: '', off: '' };
  #paintedAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    screen: Screen,
    write: (text: string) => void | Promise<void>,
    size: () => Size,
    overlay: (size: Size, cursorRow: number) => Map<number, string>,
  ) {
    this.#screen = screen;
    this.#write = write;
    this.#size = size;
    this.#overlay = overlay;
  }

  open(): string {
    return `\x1b[?1049h${this.#frame()}`;
  }

  close(): string {
    clearTimeout(this.#timer);
    return `${this.#settings.off}\x1b[0m\x1b[?1049l`;
  }

  /** The screen has taken this text. */
  took(text: string): void {
    let passed = '';
    const rest = text.replace(OSC, (sequence, code: string) => (PASSED_ON.has(code) && (passed += sequence), ''));
    if (passed || rest.includes('\x07')) void this.#write(passed + (rest.includes('\x07') ? '\x07' : ''));
    this.schedule();
  }

  invalidate(): void {
    this.#painted = [];
    this.schedule();
  }

  schedule(): void {
    if (this.#timer) return;
    const wait = this.#paintedAt + FRAME - performance.now();
    if (wait <= 0) return void this.#write(this.#frame());
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      void this.#write(this.#frame());
    }, wait);
  }

  #frame(): string {
    const size = this.#size();
    const { cursor, outward } = this.#screen;
    const top = Math.max(0, cursor.row - size.rows + 1);
    const overlay = this.#overlay(size, cursor.row - top);
    const rows = Array.from(
      { length: size.rows },
      (_, row) =>
        (top + row < this.#screen.size.rows ? this.#screen.paintRow(top + row, size.cols) : '\r\x1b[2K') +
        (overlay.get(row) ?? ''),
    );
    const changed = rows.map((text, row) => (text === this.#painted[row] ? '' : moveTo(row, 0) + text)).join('');
    const settings = outward.on === this.#settings.on ? '' : this.#settings.off + outward.on;
    this.#painted = rows;
    this.#settings = outward;
    this.#paintedAt = performance.now();
    return settings + changed + moveTo(cursor.row - top, Math.min(cursor.col, size.cols - 1));
  }
}

/** The rows in use as lines of output, to leave on show once a canvas has closed. */
export function lastScreen(screen: Screen, cols: number | undefined): string {
  const rows = screen.lines.findLastIndex(Boolean) + 1;
  return Array.from({ length: rows }, (_, row) => `${screen.paintRow(row, cols)}\r\n`).join('');
}
