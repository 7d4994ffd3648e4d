/** All use of xterm.js's private fields is in this file. The version is pinned, and keyframe.test.ts guards it. */
import type { Terminal } from '@xterm/headless';
import { DeferredText } from './deferred.ts';

/** The part of the public API that the headless and the browser terminal share, and that this package uses. */
export type Xterm = Pick<Terminal, 'cols' | 'rows' | 'parser' | 'resize' | 'onData' | 'modes'>;

interface Extended { _ext: number; urlId: number; clone(): Extended }
interface Attributes { fg: number; bg: number; extended: Extended; updateExtended(): void }
type Charset = object | undefined;

interface RawLine {
  _data: Uint32Array;
  _combined: Record<number, string | undefined>;
  _extendedAttrs: Record<number, Extended | undefined>;
  isWrapped: boolean;
  addCodepointToCell(index: number, codePoint: number, width: number): void;
  translateToString(trim: boolean, start: number, end: number): string;
}

interface RawBuffer {
  lines: { get(index: number): RawLine };
  ybase: number; x: number; y: number; scrollTop: number; scrollBottom: number;
  tabs: Record<number, boolean | undefined>;
  savedX: number; savedY: number; savedCurAttrData: Attributes;
  savedCharsets: Charset[]; savedGlevel: number; savedOriginMode: boolean; savedWraparoundMode: boolean;
}

interface Link { id?: string | undefined; uri: string }

interface Core {
  buffers: { normal: RawBuffer; alt: RawBuffer; active: RawBuffer };
  options: { convertEol: boolean; scrollback: number };
  coreService: {
    isCursorHidden: boolean;
    decPrivateModes: { cursorStyle?: 'block' | 'underline' | 'bar'; cursorBlink?: boolean };
    kittyKeyboard: { flags: number; mainFlags: number; altFlags: number; mainStack: number[]; altStack: number[] };
  };
  mouseStateService: { activeEncoding: string };
  _charsetService: { charsets: Charset[]; glevel: number; reset(): void };
  _oscLinkService: { registerLink(link: Link): number; addLineToLink(): void; getLinkData(id: number): Link | undefined };
  _onWriteParsed: { fire(): void };
  _inputHandler: {
    parse(text: string): void;
    setModePrivate(modes: unknown): boolean;
    resetModePrivate(modes: unknown): boolean;
    repeatPrecedingCharacter(count: { params: Int32Array }): boolean;
    saveCursor(): boolean;
    restoreCursor(): boolean;
    selectCharset(designation: string): void;
    _curAttrData: Attributes;
    _parser: { precedingJoinState: number };
    _windowTitle: string; _iconName: string; _windowTitleStack: string[]; _iconNameStack: string[];
  };
}

/** How a character looks. `fg` and `bg` are xterm.js's words of colour and flags; style.ts reads them. */
export interface Pen { fg: number; bg: number; underline: number; link: number }
export interface Cell extends Pen { text: string; width: number }
export interface Charsets { designators: string[]; level: number }

export interface Row {
  /** It continues the row above. */
  wrapped: boolean;
  /** Columns up to the last cell that is not blank. */
  used(cols: number): number;
  /** UTF-16 units in its cells of several code points, or more. */
  clusters(): number;
  cell(col: number): Cell;
  text(cols: number): string;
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

const COMBINED = 0x200000;
const CODE_POINT = 0x1fffff;
const WIDTH_SHIFT = 22;
const HAS_EXTENDED = 0x10000000;
/** UTF-16 units in one cell. The longest real clusters have about half as many. */
const LONGEST_CELL = 32;
/** Hyperlinks that are remembered. Older ones become plain text. */
const MOST_LINKS = 10_000;

const designators = new WeakMap<object, string>();
const cappedLines = new WeakSet<object>();

export class Internals {
  readonly #terminal: Xterm;
  readonly #core: Core;
  readonly #deferred = new DeferredText();

  /** The terminal must be new. */
  constructor(terminal: Xterm) {
    this.#terminal = terminal;
    this.#core = (terminal as unknown as { _core: Core })._core;
    this.#learnCharsets();
    this.#capCells();
    this.#capRepeats();
    this.#internLinks();
    this.#saveWholeCursor();
    this.#keepKeyboardFlags();
    // xterm.js leaves these two as they are on a full reset, which other terminals do not.
    terminal.parser.registerEscHandler({ final: 'c' }, () => {
      this.#core.coreService.isCursorHidden = this.#core.options.convertEol = false;
      return false;
    });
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
    const scrollsPlainly = !this.#deferred.empty || (scrollTop === 0 && scrollBottom === rows - 1 && !this.#terminal.modes.insertMode);
    if (!scrollsPlainly || !DeferredText.accepts(text)) return this.parse(text);
    this.#deferred.add(text, this.#core.options.scrollback + 2 * rows);
    if (this.#deferred.full) this.catchUp();
  }

  catchUp(): void {
    if (!this.#deferred.empty) this.#core._inputHandler.parse(this.#deferred.take());
  }

  get alternate(): boolean {
    return this.#core.buffers.active === this.#core.buffers.alt;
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
    return { window: [...handler._windowTitleStack, handler._windowTitle], icon: [...handler._iconNameStack, handler._iconName] };
  }

  link(id: number): Link | undefined {
    return this.#core._oscLinkService.getLinkData(id);
  }

  grid(alternate: boolean = this.alternate): Grid {
    this.catchUp();
    const buffer = alternate ? this.#core.buffers.alt : this.#core.buffers.normal;
    const { cols, rows } = this.#terminal;
    const kitty = this.#core.coreService.kittyKeyboard;
    const flags = alternate === this.alternate ? kitty.flags : alternate ? kitty.altFlags : kitty.mainFlags;
    return {
      history: buffer.ybase,
      row: (index) => rowOf(buffer.lines.get(buffer.ybase + index)),
      cursor: { row: buffer.y, col: Math.min(buffer.x, cols) },
      region: { top: buffer.scrollTop, bottom: buffer.scrollBottom },
      tabs: Object.keys(buffer.tabs).map(Number).filter((col) => col > 0 && col < cols && buffer.tabs[col]),
      saved: {
        row: Math.min(rows - 1, Math.max(0, buffer.savedY - buffer.ybase)),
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

  /** Other terminals save the underline's shape and colour with the cursor, and every charset slot. xterm.js does not. */
  #saveWholeCursor(): void {
    const handler = this.#core._inputHandler;
    const [save, restore] = [handler.saveCursor.bind(handler), handler.restoreCursor.bind(handler)];
    const copyUnderline = (from: Attributes, to: Attributes): void => {
      to.extended = to.extended.clone();
      to.extended._ext = from.extended._ext;
      to.updateExtended();
    };
    handler.saveCursor = () => {
      copyUnderline(handler._curAttrData, this.#core.buffers.active.savedCurAttrData);
      return save();
    };
    handler.restoreCursor = () => {
      this.#core.buffers.active.savedCharsets.length = 4;
      restore();
      copyUnderline(this.#core.buffers.active.savedCurAttrData, handler._curAttrData);
      return true;
    };
  }

  /** xterm.js mixes up the two screens' keyboard flags when told to switch to the screen that already shows. */
  #keepKeyboardFlags(): void {
    const handler = this.#core._inputHandler;
    for (const name of ['setModePrivate', 'resetModePrivate'] as const) {
      const change = handler[name].bind(handler);
      handler[name] = (modes) => {
        const kitty = this.#core.coreService.kittyKeyboard;
        const [mainFlags, altFlags] = this.alternate ? [kitty.mainFlags, kitty.flags] : [kitty.flags, kitty.altFlags];
        change(modes);
        Object.assign(kitty, { mainFlags, altFlags, flags: this.alternate ? altFlags : mainFlags });
        return true;
      };
    }
  }

  /** Without a cap, a flood of combining marks grows one cell until memory runs out. */
  #capCells(): void {
    const line = Object.getPrototypeOf(this.#core.buffers.normal.lines.get(0)) as RawLine;
    if (cappedLines.has(line)) return;
    cappedLines.add(line);
    const add: (this: RawLine, index: number, codePoint: number, width: number) => void = Reflect.get(line, 'addCodepointToCell');
    line.addCodepointToCell = function (this: RawLine, index, codePoint, width) {
      const combined = ((this._data[index * 3] ?? 0) & COMBINED) !== 0;
      if (!combined || (this._combined[index]?.length ?? 0) < LONGEST_CELL) add.call(this, index, codePoint, width);
    };
  }

  /** Repeating a cluster, or inserting, costs many times what a plain repeat does, so those stop at a row's worth. */
  #capRepeats(): void {
    const handler = this.#core._inputHandler;
    const repeat = handler.repeatPrecedingCharacter.bind(handler);
    handler.repeatPrecedingCharacter = (count) => {
      const { lines, ybase, x, y } = this.#core.buffers.active;
      const { _data: cells } = lines.get(ybase + y);
      const last = cells[3 * x - 3] ?? 0;
      // A wide character's second cell has no width and no content.
      const cluster = (last >>> WIDTH_SHIFT ? last : cells[3 * x - 6] ?? 0) & COMBINED;
      if (cluster || this.#terminal.modes.insertMode) count.params[0] = Math.min(count.params[0] ?? 1, this.#terminal.cols);
      return repeat(count);
    };
  }

  /** xterm.js keeps a marker for every link and visits them all on each scroll, so many links would stall it. */
  #internLinks(): void {
    const ids = new Map<string, number>();
    const links = new Map<number, Link>();
    let next = 1;
    Object.assign(this.#core._oscLinkService, {
      addLineToLink: () => undefined,
      getLinkData: (id: number) => links.get(id),
      registerLink(link: Link): number {
        const known = ids.get(keyOf(link));
        if (known) return known;
        const oldest = links.get(next - MOST_LINKS);
        if (oldest) ids.delete(keyOf(oldest));
        links.delete(next - MOST_LINKS);
        ids.set(keyOf(link), next);
        links.set(next, link);
        return next++;
      },
    });
  }
}

function keyOf({ id = '', uri }: Link): string {
  return `${id};${uri}`;
}

function penOf({ fg, bg, extended }: Attributes): Pen {
  return { fg: fg >>> 0, bg: bg & ~HAS_EXTENDED, underline: extended._ext, link: extended.urlId };
}

function charsetsOf(tables: Charset[], level: number): Charsets {
  return { designators: [0, 1, 2, 3].map((slot) => designators.get(tables[slot] ?? {}) ?? 'B'), level };
}

function rowOf(line: RawLine): Row {
  const data = line._data;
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
      const text = content & COMBINED ? line._combined[col] ?? '' : code ? String.fromCodePoint(code) : '';
      return {
        text, width: content >>> WIDTH_SHIFT,
        fg: data[col * 3 + 1] ?? 0, bg: bg & ~HAS_EXTENDED, underline: extended?._ext ?? 0, link: extended?.urlId ?? 0,
      };
    },
    text: (cols) => line.translateToString(true, 0, cols).trimEnd(),
  };
}
