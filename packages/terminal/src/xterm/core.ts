/**
 * The private fields of xterm.js that this folder uses, and that nothing outside it does. The version is pinned, and
 * keyframe.test.ts guards it.
 */
import type { Terminal } from '@xterm/headless';

/** The part of the public API that the headless and the browser terminal share, and that this package uses. */
export type Xterm = Pick<Terminal, 'cols' | 'rows' | 'parser' | 'resize' | 'onData' | 'modes'>;

export interface Extended {
  _ext: number;
  urlId: number;
  clone(): Extended;
}
export interface Attributes {
  fg: number;
  bg: number;
  extended: Extended;
  updateExtended(): void;
}
export type Charset = object | undefined;

export interface RawLine {
  _data: Uint32Array;
  _combined: Record<number, string | undefined>;
  _extendedAttrs: Record<number, Extended | undefined>;
  _cache: string;
  _cacheValid: boolean;
  _cacheTrimmed: boolean;
  length: number;
  isWrapped: boolean;
  resize(cols: number, fill: unknown): void;
  addCodepointToCell(index: number, codePoint: number, width: number): void;
}

export interface RawBuffer {
  lines: { length: number; maxLength: number; get(index: number): RawLine };
  ybase: number;
  x: number;
  y: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean | undefined>;
  savedX: number;
  /** A row of the screen, once the terminal is corrected. */
  savedY: number;
  savedCurAttrData: Attributes;
  savedCharsets: Charset[];
  savedGlevel: number;
  savedOriginMode: boolean;
  savedWraparoundMode: boolean;
  getNullCell(): unknown;
  setWrapped(index: number, wrapped: boolean): void;
}

export interface Link {
  id?: string | undefined;
  uri: string;
}

export interface Core {
  buffers: { normal: RawBuffer; alt: RawBuffer; active: RawBuffer };
  options: { convertEol: boolean; scrollback: number };
  coreService: {
    isCursorHidden: boolean;
    decPrivateModes: { cursorStyle?: 'block' | 'underline' | 'bar'; cursorBlink?: boolean; wraparound: boolean };
    kittyKeyboard: { flags: number; mainFlags: number; altFlags: number; mainStack: number[]; altStack: number[] };
  };
  mouseStateService: { activeEncoding: string };
  _bufferService: { scroll(pen: Attributes, wrapping?: boolean): void };
  _charsetService: { charsets: Charset[]; glevel: number; reset(): void };
  _oscLinkService: {
    registerLink(link: Link): number;
    addLineToLink(): void;
    getLinkData(id: number): Link | undefined;
  };
  _onWriteParsed: { fire(): void };
  _inputHandler: {
    parse(text: string): void;
    setModePrivate(modes: unknown): boolean;
    resetModePrivate(modes: unknown): boolean;
    repeatPrecedingCharacter(count: { params: Int32Array }): boolean;
    saveCursor(): boolean;
    restoreCursor(): boolean;
    softReset(): boolean;
    selectCharset(designation: string): void;
    _curAttrData: Attributes;
    _parser: { precedingJoinState: number };
    _windowTitle: string;
    _iconName: string;
    _windowTitleStack: string[];
    _iconNameStack: string[];
  };
}

/** In a cell's content word: it has several code points. */
export const COMBINED = 0x200000;
export const CODE_POINT = 0x1fffff;
export const WIDTH_SHIFT = 22;

export function coreOf(terminal: Xterm): Core {
  return (terminal as unknown as { _core: Core })._core;
}

export function showsAlternate({ buffers }: Core): boolean {
  return buffers.active === buffers.alt;
}
