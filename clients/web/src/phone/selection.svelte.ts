import type { Terminal } from '@xterm/xterm';
import type { Panning, Point } from '../terminal/panning.ts';
import { distance } from './gestures.ts';

/** CSS pixels from a handle within which a finger takes it. */
const REACH = 26;
/** How far a handle's middle is below its row. */
const DROP = 9;
/** What ends a word. Paths and addresses stay whole. */
const BOUNDARY = /^[\s()[\]{}<>'"`,;|│]?$/;

/** Selecting with a finger. A place is a cell's number, counted along the rows from the start of the scrollback. */
export class Selection {
  /** The two handles in the terminal's element, while a finger's selection stands. */
  handles = $state.raw<[Point, Point] | null>(null);
  readonly #terminal: Terminal;
  readonly #panning: Panning;
  /** The places that stay selected as the finger moves. */
  #anchor: [first: number, last: number] | null = null;
  /** From the finger to the cell that it moves, which a handle keeps from being covered. */
  #offset: Point = { x: 0, y: 0 };

  constructor(terminal: Terminal, panning: Panning) {
    this.#terminal = terminal;
    this.#panning = panning;
    terminal.onSelectionChange(() => this.#place());
    terminal.onRender(() => this.#place());
    panning.onplace = () => this.#place();
  }

  word(at: Point): void {
    const { cols } = this.#terminal;
    const buffer = this.#terminal.buffer.active;
    const inWord = (place: number): boolean => {
      const cell = buffer.getLine(Math.floor(place / cols))?.getCell(place % cols);
      return cell !== undefined && (cell.getWidth() === 0 || !BOUNDARY.test(cell.getChars()));
    };
    const joined = (place: number): boolean => place % cols !== 0 || Boolean(buffer.getLine(place / cols)?.isWrapped);
    let first = this.#placeAt(at);
    let last = first;
    if (inWord(first)) {
      while (first > 0 && joined(first) && inWord(first - 1)) first--;
      while (joined(last + 1) && inWord(last + 1)) last++;
    }
    this.#offset = { x: 0, y: 0 };
    this.#select(...(this.#anchor = [first, last]));
  }

  /** Takes the handle under a finger, if there is one. */
  grab(at: Point): boolean {
    const range = this.#terminal.getSelectionPosition();
    if (!this.handles || !range) return false;
    const [toStart, toEnd] = [distance(this.handles[0], at), distance(this.handles[1], at)];
    if (Math.min(toStart, toEnd) > REACH) return false;
    const { cols } = this.#terminal;
    const { width, height } = this.#panning.cell;
    const start = toStart < toEnd;
    const handle = this.handles[start ? 0 : 1];
    const other = start ? range.end.y * cols + range.end.x - 1 : range.start.y * cols + range.start.x;
    this.#anchor = [other, other];
    this.#offset = { x: handle.x + (start ? width : -width) / 2 - at.x, y: handle.y - DROP - height / 2 - at.y };
    return true;
  }

  extend({ x, y }: Point): void {
    if (!this.#anchor) return;
    const place = this.#placeAt({ x: x + this.#offset.x, y: y + this.#offset.y });
    this.#select(Math.min(place, this.#anchor[0]), Math.max(place, this.#anchor[1]));
  }

  all(): void {
    this.#terminal.selectAll();
  }

  clear(): void {
    this.#terminal.clearSelection();
  }

  /** Moves the handles to where the selection is drawn now. */
  #place(): void {
    if (!this.#anchor) return;
    const range = this.#terminal.getSelectionPosition();
    const { viewportY } = this.#terminal.buffer.active;
    const under = ({ x, y }: Point): Point => {
      const corner = this.#panning.pointOf(x, y - viewportY + 1);
      return { x: corner.x, y: corner.y + DROP };
    };
    this.handles = range ? [under(range.start), under(range.end)] : null;
    if (!range) this.#anchor = null;
  }

  #placeAt(point: Point): number {
    const { col, row } = this.#panning.cellAt(point);
    return (this.#terminal.buffer.active.viewportY + row) * this.#terminal.cols + col;
  }

  #select(first: number, last: number): void {
    const { cols } = this.#terminal;
    this.#terminal.select(first % cols, Math.floor(first / cols), last - first + 1);
    this.#place();
  }
}
