import type { Size } from '@ptyline/terminal';
import type { Terminal } from '@xterm/xterm';
import { fitGrid, gridFor, type Box } from './fit.ts';
import { realignScrollbar } from './scrollbar.ts';

/** Dragging a window's edge is one resize for the program, not one for each pixel. */
const SETTLE_MS = 80;

/** Keeps the whole of a terminal's grid inside its element. The grid itself is the session's, and is never set here. */
export class Sizing {
  scale = $state(1);
  readonly #terminal: Terminal;
  readonly #element: HTMLElement;
  readonly #observer: ResizeObserver;
  #settle: ReturnType<typeof setTimeout> | undefined;
  #frame = 0;

  /** `offer` is told the grid that would fill the element, and says whether the session is about to get it. */
  constructor(terminal: Terminal, element: HTMLElement, offer: (grid: Size) => boolean) {
    this.#terminal = terminal;
    this.#element = element;
    const settled = (): void => {
      const { cols, rows } = this.wanted;
      if (!offer({ cols, rows }) || (cols === terminal.cols && rows === terminal.rows)) this.#fit();
    };
    this.#observer = new ResizeObserver(() => {
      clearTimeout(this.#settle);
      this.#settle = setTimeout(settled, SETTLE_MS);
    });
    this.#observer.observe(element);
    terminal.onResize(() => {
      cancelAnimationFrame(this.#frame);
      this.#frame = requestAnimationFrame(() => this.#fit());
    });
    this.#fit();
  }

  get wanted(): Size {
    return gridFor(this.#box);
  }

  dispose(): void {
    this.#observer.disconnect();
    clearTimeout(this.#settle);
    cancelAnimationFrame(this.#frame);
  }

  get #box(): Box {
    return { width: this.#element.clientWidth, height: this.#element.clientHeight };
  }

  #fit(): void {
    const { fontSize, squeeze, scale } = fitGrid(this.#terminal, this.#box);
    this.#terminal.options.fontSize = fontSize;
    realignScrollbar(this.#terminal);
    this.#terminal.element?.style.setProperty('scale', squeeze < 1 ? String(squeeze) : null);
    this.scale = scale;
  }
}
