import { DeferredText } from '../deferred.ts';
import { isHidden } from '../style.ts';
import {
  CODE_POINT,
  COMBINED,
  coreOf,
  showsAlternate,
  WIDTH_SHIFT,
  type Attributes,
  type Charset,
  type Core,
  type Link,
  type RawLine,
  type Xterm,
} from './core.ts';
import { correct, resizeAlike } from './corrections.ts';
import { packScrollback, whileUnpacked, wordsOf } from './packing.ts';

/** How a character looks. `fg` and `bg` are xterm.js's words of colour and flags; style.ts reads them. */
export interface Pen {
  fg: number;
  bg: number;
  underline: number;
  link: number;
}
export interface Cell extends Pen {
  text: string;
  width: number;
  /** It has not been written since `markEarlier`. */
  earlier: boolean;
}
export interface Charsets {
  designators: string[];
  level: number;
}

export interface Row {
  /** It continues the row above. */
  wrapped: boolean;
  /** Columns up to the last cell that is not blank. */
  used(cols: number): number;
  /** UTF-16 units in its cells of several code points, or more. */
  clusters(): number;
  cell(col: number): Cell;
  /** The text of simple cells from `col` on that look like the one before, one character for each. It may stop early. */
  alike(col: number, end: number): string;
}

export interface Grid {
  /** Rows of scrollback. */
  history: number;
  /** Row 0 is the top of the screen, and scrollback is above it. */
  row(index: number): Row;
  /** `col` equals the width while a wrap is pending. */
  cursor: { row: number; col: number };
  region: { top: number; bottom: number };
  tabs: number[];
  saved: { row: number; col: number; pen: Pen; charsets: Charsets; origin: boolean; wrap: boolean };
  /** Kitty keyboard flags: the stack, then the current ones. */
  keyboard: number[];
}

const HAS_EXTENDED = 0x10000000;
/** A bit of a cell's `bg` that xterm.js does not use, and so clears whenever it writes the cell. */
const EARLIER = 0x80000000;

const designators = new WeakMap<object, string>();

/** Reads a terminal's state, beyond what its public API shows. */
export class Internals {
  readonly #terminal: Xterm;
  readonly #core: Core;
  readonly #deferred = new DeferredText((text) => this.#core._inputHandler.parse(text));
  readonly #packed: boolean;

  /** The terminal must be new. */
  constructor(terminal: Xterm, { packed = false } = {}) {
    this.#packed = packed;
    this.#terminal = terminal;
    this.#core = coreOf(terminal);
    this.#learnCharsets();
    correct(terminal);
    if (packed) packScrollback(this.#core);
  }

  /** The public `write` waits for a timer, which would delay every keystroke and stall in a background tab. */
  parse(text: string): void {
    this.catchUp();
    this.#core._inputHandler.parse(text);
    this.#core._onWriteParsed.fire();
  }

  /** For a terminal that is read only through this class: plain text waits until something depends on it. */
  parseLazily(text: string): void {
    const { rows } = this.#terminal;
    const { scrollTop, scrollBottom } = this.#core.buffers.active;
    const scrollsPlainly =
      !this.#deferred.empty || (scrollTop === 0 && scrollBottom === rows - 1 && !this.#terminal.modes.insertMode);
    if (!scrollsPlainly || !DeferredText.accepts(text)) return this.parse(text);
    this.#deferred.add(text, this.#core.options.scrollback + 2 * rows);
  }

  catchUp(): void {
    this.#deferred.catchUp();
  }

  resize(cols: number, rows: number): void {
    const terminal = this.#terminal;
    if (cols !== terminal.cols || rows !== terminal.rows) this.rework(() => resizeAlike(terminal, cols, rows));
  }

  /** For work that changes rows other than by parsing. */
  rework(work: () => void): void {
    this.catchUp();
    if (this.#packed) whileUnpacked(this.#core, work);
    else work();
  }

  /** Marks every cell that holds anything, on both screens and in the scrollback. */
  markEarlier(): void {
    this.rework(() => {
      const { cols } = this.#terminal;
      for (const { lines } of [this.#core.buffers.normal, this.#core.buffers.alt]) {
        for (let index = 0; index < lines.length; index++) {
          const line = lines.get(index);
          const end = 3 * rowOf(line).used(cols);
          for (let at = 2; at < end; at += 3) line._data[at] = (line._data[at] ?? 0) | EARLIER;
        }
      }
    });
  }

  /** Text that is printed now shows as its own characters. */
  get printsAsIs(): boolean {
    const { charsets, glevel } = this.#core._charsetService;
    return !charsets[glevel] && !isHidden(this.pen);
  }

  get alternate(): boolean {
    return showsAlternate(this.#core);
  }

  get pen(): Pen {
    return penOf(this.#core._inputHandler._curAttrData);
  }

  get charsets(): Charsets {
    return charsetsOf(this.#core._charsetService.charsets, this.#core._charsetService.glevel);
  }

  /** The last thing parsed was a character, which a combining mark or a repeat would refer to. */
  get justPrinted(): boolean {
    this.catchUp();
    return this.#core._inputHandler._parser.precedingJoinState !== 0;
  }

  get cursorHidden(): boolean {
    return this.#core.coreService.isCursorHidden;
  }

  /** As DECSCUSR numbers it. */
  get cursorShape(): number {
    const { cursorStyle, cursorBlink } = this.#core.coreService.decPrivateModes;
    return cursorStyle ? { block: 2, underline: 4, bar: 6 }[cursorStyle] - (cursorBlink ? 1 : 0) : 0;
  }

  get newlineMode(): boolean {
    return this.#core.options.convertEol;
  }

  get mouseEncoding(): string {
    return this.#core.mouseStateService.activeEncoding;
  }

  get title(): string {
    return this.#core._inputHandler._windowTitle;
  }

  /** Each is its stack, then the current one. */
  get titles(): { window: string[]; icon: string[] } {
    const handler = this.#core._inputHandler;
    return {
      window: [...handler._windowTitleStack, handler._windowTitle],
      icon: [...handler._iconNameStack, handler._iconName],
    };
  }

  link(id: number): Link | undefined {
    return this.#core._oscLinkService.getLinkData(id);
  }

  grid(alternate: boolean = this.alternate): Grid {
    this.catchUp();
    const buffer = alternate ? this.#core.buffers.alt : this.#core.buffers.normal;
    const { cols } = this.#terminal;
    const kitty = this.#core.coreService.kittyKeyboard;
    const flags = alternate === this.alternate ? kitty.flags : alternate ? kitty.altFlags : kitty.mainFlags;
    return {
      history: buffer.ybase,
      row: (index) => rowOf(buffer.lines.get(buffer.ybase + index)),
      cursor: { row: buffer.y, col: Math.min(buffer.x, cols) },
      region: { top: buffer.scrollTop, bottom: buffer.scrollBottom },
      tabs: Object.keys(buffer.tabs)
        .map(Number)
        .filter((col) => col > 0 && col < cols && buffer.tabs[col]),
      saved: {
        row: buffer.savedY,
        col: Math.min(cols - 1, buffer.savedX),
        pen: penOf(buffer.savedCurAttrData),
        charsets: charsetsOf(buffer.savedCharsets, buffer.savedGlevel),
        origin: buffer.savedOriginMode,
        wrap: buffer.savedWraparoundMode,
      },
      keyboard: [...(alternate ? kitty.altStack : kitty.mainStack), flags],
    };
  }

  /** xterm.js keeps a charset as its table alone, so each is selected once to learn which designator gives it. */
  #learnCharsets(): void {
    for (const designator of '0A4CRQKYEZH=') {
      this.#core._inputHandler.selectCharset(`(${designator}`);
      const table = this.#core._charsetService.charsets[0];
      if (table) designators.set(table, designator);
    }
    this.#core._charsetService.reset();
  }
}

function penOf({ fg, bg, extended }: Attributes): Pen {
  return { fg: fg >>> 0, bg: bg & ~HAS_EXTENDED, underline: extended._ext, link: extended.urlId };
}

function charsetsOf(tables: Charset[], level: number): Charsets {
  return { designators: [0, 1, 2, 3].map((slot) => designators.get(tables[slot] ?? {}) ?? 'B'), level };
}

function rowOf(line: RawLine): Row {
  const data = wordsOf(line);
  return {
    wrapped: line.isWrapped,
    used(cols) {
      let end = cols;
      while (end > 0 && ((data[end * 3 - 3] ?? 0) & (COMBINED | CODE_POINT)) === 0 && !data[end * 3 - 1]) end--;
      return end;
    },
    clusters: () => Object.values(line._combined).reduce((sum, text) => sum + (text?.length ?? 0), 0),
    cell(col) {
      const content = data[col * 3] ?? 0;
      const code = content & CODE_POINT;
      const bg = data[col * 3 + 2] ?? 0;
      const extended = bg & HAS_EXTENDED ? line._extendedAttrs[col] : undefined;
      const text = content & COMBINED ? (line._combined[col] ?? '') : code ? String.fromCodePoint(code) : '';
      return {
        text,
        width: content >>> WIDTH_SHIFT,
        fg: data[col * 3 + 1] ?? 0,
        bg: bg & ~(HAS_EXTENDED | EARLIER),
        earlier: (bg & EARLIER) !== 0,
        underline: extended?._ext ?? 0,
        link: extended?.urlId ?? 0,
      };
    },
    alike(col, end) {
      const [fg, bg = 0] = [data[col * 3 - 2], data[col * 3 - 1]];
      if (bg & HAS_EXTENDED) return '';
      const codes: number[] = [];
      for (let at = col * 3; at < end * 3 && data[at + 1] === fg && data[at + 2] === bg; at += 3) {
        const code = (data[at] ?? 0) - (1 << WIDTH_SHIFT);
        if (code <= 0 || code > 0xffff) break;
        codes.push(code);
      }
      return String.fromCharCode(...codes);
    },
  };
}
