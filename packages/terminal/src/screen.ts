import { answer, colourIn, type Traits } from './answers.ts';
import { route, type Size } from './filter.ts';
import type { Xterm } from './xterm/core.ts';
import { Internals } from './xterm/internals.ts';
import { Rows } from './xterm/rows.ts';
import type { InputModes } from './keyboard.ts';
import { CLEAR, resume, suspend, undo, writeKeyframe, type KeyframeKind, type State } from './keyframe.ts';
import { moveTo, Painter } from './painter.ts';
import { charactersOf, lineOf, linesBetween, mostHistory, textOf, type Line } from './reading.ts';
import { join, Scanner } from './scanner.ts';
import { keyboardStack, Settings, turnOff, turnOn, type Setting } from './settings.ts';
import { changeStyle, PLAIN } from './style.ts';

export interface WriteOptions {
  /** Lets clipboard writes through: the output is live, and this view is the controller's. */
  clipboard?: boolean;
  /** Answers queries as a terminal with these traits. Only the host does. */
  answer?: { traits: Traits; reply(text: string): void } | undefined;
}

/** How a screen looks, apart from its cells. Colours are `#rrggbb`. */
export interface Look {
  cursor: 'block' | 'underline' | 'bar' | 'hidden';
  cursorColor: string;
  foreground: string;
  background: string;
  palette: Record<string, string>;
}

const encoder = new TextEncoder();

/**
 * An xterm.js terminal behind the view filter. The host, the browser and the CLI each have one per session, so they
 * agree on every cell. Methods that change it return the text that it took, which brings a real terminal along.
 */
export class Screen {
  readonly rows: Rows;
  readonly #state: State;
  readonly #unseen: boolean;
  #scanner = new Scanner();
  /** The terminal that the program was last told about. */
  #traits: Traits = {};

  /**
   * The terminal must be new, with Unicode 11 widths, and nothing else may write to it. If nothing else reads it, it is
   * `unseen`. It may then be `packed`, which parses a little slower, and keeps the scrollback in a fraction of the memory.
   */
  constructor(terminal: Xterm, { unseen = false, packed = false } = {}) {
    this.#unseen = unseen;
    const internals = new Internals(terminal, { packed });
    this.rows = new Rows(terminal, internals);
    this.#state = { terminal, internals, settings: new Settings(terminal, internals) };
  }

  get size(): Size {
    const { cols, rows } = this.#state.terminal;
    return { cols, rows };
  }

  get cursor(): { row: number; col: number } {
    const { row, col } = this.#state.internals.grid().cursor;
    return { row, col: Math.min(col, this.size.cols - 1) };
  }

  get title(): string {
    return this.#state.internals.title;
  }

  get lines(): string[] {
    const grid = this.#state.internals.grid();
    const { cols, rows } = this.size;
    return Array.from({ length: rows }, (_, index) => textOf(charactersOf(grid.row(index), cols)).trimEnd());
  }

  /** The cursor's row, up to the cursor. */
  get beforeCursor(): string {
    const grid = this.#state.internals.grid();
    return textOf(charactersOf(grid.row(grid.cursor.row), grid.cursor.col));
  }

  /** Rows of scrollback. */
  get history(): number {
    return this.#state.internals.grid().history;
  }

  /** What it was last given ends inside a character or an escape sequence. */
  get unfinished(): boolean {
    return this.#scanner.unfinished.length > 0;
  }

  get inputModes(): InputModes {
    return this.#state.settings.inputModes;
  }

  /** The screen's rows, after at most `scrollback` from above it. */
  read(scrollback = 0, styled = false): Line[] {
    const grid = this.#state.internals.grid();
    const { cols, rows } = this.size;
    const above = Math.min(scrollback, grid.history, mostHistory(cols));
    return linesBetween(-above, rows - 1, (row) => lineOf(grid, row, charactersOf(grid.row(row), cols), styled));
  }

  /** Its palette has the numbered colours that these lines use. */
  look(lines: Line[]): Look {
    const { settings, internals } = this.#state;
    const colour = (slot: string): string =>
      `#${colourIn(slot, settings, this.#traits)
        .map((part) => part.toString(16).padStart(2, '0'))
        .join('')}`;
    const used = lines.flatMap(({ spans = [] }) =>
      spans.flatMap(({ fg, bg, underlineColor }) => [fg, bg, underlineColor]),
    );
    const shape = internals.cursorShape > 4 ? 'bar' : internals.cursorShape > 2 ? 'underline' : 'block';
    const [ink, paper] = settings.reverseVideo ? ['11', '10'] : ['10', '11'];
    return {
      cursor: internals.cursorHidden ? 'hidden' : shape,
      cursorColor: colour(settings.colours.has('12') ? '12' : ink),
      foreground: colour(ink),
      background: colour(paper),
      palette: Object.fromEntries(
        [...new Set(used)].filter((each) => typeof each === 'number').map((index) => [index, colour(`4;${index}`)]),
      ),
    };
  }

  write(bytes: Uint8Array, options: WriteOptions = {}): string {
    const { internals } = this.#state;
    const { size } = this;
    this.#traits = options.answer?.traits ?? this.#traits;
    let text = '';
    let parsed = 0;
    const draw = (more: string): void => void (text += more);
    const flush = (): void => {
      if (text.length > parsed) internals[this.#unseen ? 'parseLazily' : 'parse'](text.slice(parsed));
      parsed = text.length;
    };
    const routes = {
      draw,
      clipboard: options.clipboard ? draw : () => undefined,
      query: (query: string): void => {
        if (!options.answer) return;
        flush();
        const reply = answer(query, this.#state, options.answer.traits) ?? this.#ask(query);
        if (reply) options.answer.reply(reply);
      },
    };
    this.#scanner.push(bytes, { text: draw, sequence: (sequence) => route(sequence, size, routes) });
    flush();
    return text;
  }

  /**
   * Cuts bytes into pieces that each take a short time whatever they hold, so that a writer can let other work in
   * between. A few bytes of escape sequence can touch every cell.
   */
  *pieces(bytes: Uint8Array): Generator<Uint8Array> {
    const { cols, rows } = this.size;
    const dense = Math.min(2048, Math.max(16, Math.floor(4e6 / (cols * rows))));
    for (let at = 0; at < bytes.length;) {
      const plain = bytes.subarray(at, at + 16_384);
      const escape = plain.indexOf(0x1b);
      const piece = escape < 0 ? plain : plain.subarray(0, escape + dense);
      at += piece.length;
      yield piece;
    }
  }

  resize({ cols, rows }: Size): void {
    this.#state.internals.resize(cols, rows);
  }

  keyframe(kind: KeyframeKind): Uint8Array {
    return join(encoder.encode(writeKeyframe(this.#state, kind)), this.#scanner.unfinished);
  }

  /** Replaces what shows with a keyframe. The scrollback stays, unless `dropScrollback`. */
  restore(keyframe: Size & { data: Uint8Array }, dropScrollback = false): { reset: string; paint: string } {
    const [reset, clear] = [undo(this.#state), CLEAR + (dropScrollback ? '\x1b[3J' : '')];
    this.#state.internals.parse(reset + clear);
    this.#scanner = new Scanner();
    this.resize(keyframe);
    return { reset, paint: clear + this.write(keyframe.data) };
  }

  /** The text that brings a real terminal, in its default state, to this screen. */
  repaint(): string {
    return CLEAR + writeKeyframe(this.#state, 'screens');
  }

  /** The text that paints this screen afresh on a real terminal in this state. */
  redraw(): string {
    return undo(this.#state) + this.repaint();
  }

  /** The text that takes a real terminal from this state to its defaults, with the cursor on a fresh line. */
  leave(): string {
    const { internals } = this.#state;
    const { cols, rows } = this.size;
    const main = internals.grid(false);
    let last = rows - 1;
    while (last >= 0 && main.row(last).used(cols) === 0) last--;
    return undo(this.#state) + (last < 0 ? moveTo(0, 0) : `${moveTo(last, 0)}\r\n`);
  }

  /** Wraps text that paints at absolute positions, so that a real terminal in this state stays in it. */
  around(painting: string): string {
    return `${suspend(this.#state)}${painting}\x1b[0m${resume(this.#state)}`;
  }

  /**
   * The text that gives the cursor its column and pen again, after plain text was printed elsewhere on the main screen.
   * Null in a state where such text would not show as it is, or would leave a trace.
   */
  wayBack(): string | null {
    const { internals, settings } = this.#state;
    const { cursor, region } = internals.grid();
    const { cols, rows } = this.size;
    const plain = internals.printsAsIs && internals.pen.link === 0 && settings.drawing.length === 0;
    const whole = region.top === 0 && region.bottom === rows - 1;
    if (!plain || !whole || internals.alternate || this.unfinished || cursor.col === cols) return null;
    return `\x1b[${cursor.col + 1}G${changeStyle(PLAIN, internals.pen)}`;
  }

  /** The text that replaces one row of a real terminal with this screen's, cut to `cols`. */
  paintRow(index: number, cols: number = this.size.cols): string {
    const painter = new Painter(this.#state.internals);
    painter.row(this.#state.internals.grid().row(index), Math.min(cols, this.size.cols));
    painter.pen(PLAIN);
    return `\r\x1b[2K${painter.text}`;
  }

  /** For a real terminal that is painted row by row: the settings that it needs to type and look like this one. */
  get outward(): Setting {
    const { settings, internals } = this.#state;
    const all = [...settings.input, ...keyboardStack(internals.grid().keyboard), ...settings.looks];
    return { on: turnOn(all), off: turnOff(all) };
  }

  #ask(query: string): string {
    let reply = '';
    const listener = this.#state.terminal.onData((data) => (reply += data));
    this.#state.internals.parse(query);
    listener.dispose();
    return reply;
  }
}
