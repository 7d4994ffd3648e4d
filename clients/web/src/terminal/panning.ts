import type { Terminal } from '@xterm/xterm';
import { SCROLLBAR } from './fit.ts';

/** CSS pixels. */
export interface Point {
  x: number;
  y: number;
}

/** Cells kept in sight to each side of the cursor while typing. */
const MARGIN = 4;

const clamp = (value: number, least: number, most: number): number => Math.min(most, Math.max(least, value));

/** Which part of a terminal shows, where it is larger than its element. It follows the cursor until the person moves it. */
export class Panning {
  /** Called when cells may be drawn somewhere else. */
  onplace = (): void => undefined;
  readonly #terminal: Terminal;
  readonly #element: HTMLElement;
  /** The point of the terminal that is in the element's top left corner. */
  #at: Point = { x: 0, y: 0 };
  #squeeze = 1;
  #enabled = false;
  #follows = { x: false, y: true };
  #pinching = false;

  constructor(terminal: Terminal, element: HTMLElement) {
    this.#terminal = terminal;
    this.#element = element;
    terminal.onRender(() => this.#enabled && this.place());
    element.addEventListener('wheel', (event) => this.#wheel(event), { capture: true, passive: false });
  }

  /** The size of a cell as drawn. */
  get cell(): { width: number; height: number } {
    const { width = 1, height = 1 } = this.#terminal.dimensions?.css.cell ?? {};
    return { width: width * this.#squeeze, height: height * this.#squeeze };
  }

  /** Where the top left corner of a cell on the screen is in the element. */
  pointOf(col: number, row: number): Point {
    return { x: col * this.cell.width - this.#at.x, y: row * this.cell.height - this.#at.y };
  }

  /** The cell of the screen that is nearest to a point of the element. */
  cellAt({ x, y }: Point): { col: number; row: number } {
    return {
      col: clamp(Math.floor((x + this.#at.x) / this.cell.width), 0, this.#terminal.cols - 1),
      row: clamp(Math.floor((y + this.#at.y) / this.cell.height), 0, this.#terminal.rows - 1),
    };
  }

  draw(squeeze: number, enabled: boolean): void {
    [this.#squeeze, this.#enabled] = [squeeze, enabled];
    this.place();
  }

  /** Gives the part of the move for which there was no room. */
  moveBy({ x, y }: Point): Point {
    const from = this.#at;
    const to = (this.#at = this.#within({ x: from.x + x, y: from.y + y }));
    if (to.x !== from.x) this.#follows.x = false;
    if (to.y !== from.y) this.#follows.y = this.#showingCursor({ x: false, y: true }).y === to.y;
    this.place();
    return { x: x - (to.x - from.x), y: y - (to.y - from.y) };
  }

  followCursor(): void {
    this.#follows = { x: true, y: true };
  }

  /** Stretches the picture, from around `from` to around `to`. A new font for each move of the fingers would be slow. */
  stretch(factor: number, from: Point, to: Point): void {
    this.#pinching = true;
    this.#show(this.#moved(factor, from, to), this.#squeeze * factor);
  }

  /** Ends a stretch. `change` alters the font, and what was at `from` is then at `to`. */
  zoom(from: Point, to: Point, change: () => void): void {
    const before = this.cell.width;
    this.#pinching = true;
    change();
    this.#pinching = false;
    this.#at = this.#within(this.#moved(this.cell.width / before, from, to));
    this.#follows = { x: false, y: this.#showingCursor({ x: false, y: true }).y === this.#at.y };
    this.place();
  }

  place(): void {
    if (this.#pinching) return;
    const { viewportY, baseY } = this.#terminal.buffer.active;
    this.#at = this.#within(this.#enabled && viewportY === baseY ? this.#showingCursor(this.#follows) : this.#at);
    this.#show(this.#at, this.#squeeze);
    this.onplace();
  }

  /** The wheel moves the picture while there is more of it, and sideways with Shift. Only then does the terminal get it. */
  #wheel(event: WheelEvent): void {
    if (!this.#enabled || event.ctrlKey) return;
    const { deltaX, deltaY, deltaMode, shiftKey } = event;
    const unit = deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : this.cell.height;
    const sideways = shiftKey || Math.abs(deltaX) > Math.abs(deltaY);
    const from = this.#at;
    this.moveBy(sideways ? { x: (deltaX || deltaY) * unit, y: 0 } : { x: 0, y: deltaY * unit });
    if (!sideways && this.#at.y === from.y) return;
    event.preventDefault();
    event.stopPropagation();
  }

  #moved(factor: number, from: Point, to: Point): Point {
    return { x: (this.#at.x + from.x) * factor - to.x, y: (this.#at.y + from.y) * factor - to.y };
  }

  /** The nearest position from which the cursor is in sight, along the given axes. */
  #showingCursor(axes: { x: boolean; y: boolean }): Point {
    const { cursorX, cursorY } = this.#terminal.buffer.active;
    const { width, height } = this.cell;
    const { clientWidth, clientHeight } = this.#element;
    const { x, y } = this.#at;
    const least = (cursorX + MARGIN) * width - clientWidth;
    return {
      // After a long line, the next prompt brings back the starts of the lines above it.
      x: axes.x ? (least <= 0 ? 0 : clamp(x, least, (cursorX - MARGIN) * width)) : x,
      y: axes.y ? clamp(y, (cursorY + 1) * height - clientHeight, cursorY * height) : y,
    };
  }

  /** How far the terminal reaches beyond the element. */
  get #excess(): Point {
    if (!this.#enabled) return { x: 0, y: 0 };
    const { cols, rows } = this.#terminal;
    return {
      x: Math.max(0, Math.floor(cols * this.cell.width + SCROLLBAR - this.#element.clientWidth)),
      y: Math.max(0, rows * this.cell.height - this.#element.clientHeight),
    };
  }

  #within({ x, y }: Point): Point {
    const excess = this.#excess;
    return { x: clamp(x, 0, excess.x), y: clamp(y, 0, excess.y) };
  }

  #show({ x, y }: Point, scale: number): void {
    const style = this.#terminal.element?.style;
    const wider = this.#excess.x;
    style?.setProperty('scale', scale === 1 ? null : String(scale));
    style?.setProperty('translate', x || y ? `${-Math.round(x)}px ${-Math.round(y)}px` : null);
    // The scrollbar is at the edge of this element, and must not lie across the text.
    style?.setProperty('width', wider > 0 ? `calc(100% + ${wider}px)` : null);
  }
}
