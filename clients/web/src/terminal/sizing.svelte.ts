import type { Size } from '@ptyline/terminal';
import type { Terminal } from '@xterm/xterm';
import { fitGrid, gridFor, zoomGrid, type Box } from './fit.ts';
import { Panning } from './panning.ts';
import { realignScrollbar } from './scrollbar.ts';

/** Dragging a window's edge is one resize for the program, not one for each pixel. */
const SETTLE_MS = 80;
/** A keyboard slides in by steps, and its row of suggestions follows. */
const KEYBOARD_SETTLE_MS = 300;
/** Scales. What fits only below a screen's least is panned, at `start`. 80 columns across a phone are above its least. */
const LEGIBLE = { phone: 0.5, desktop: 0.6, start: 0.8 };

/**
 * Chooses the font in which a terminal's grid shows in its element: all of it, unless the person has zoomed in or
 * could not read it. The grid itself is the session's, and is never set here.
 */
export class Sizing {
  scale = $state(1);
  /** It is drawn larger than fits. */
  zoomed = $state(false);
  readonly panning: Panning;
  readonly #terminal: Terminal;
  readonly #element: HTMLElement;
  readonly #offer: (grid: Size) => boolean;
  readonly #pans: boolean;
  readonly #least: number;
  readonly #observer: ResizeObserver;
  /** The scale that the person chose, if they have. One below that which fits shows the whole. */
  #chosen: number | null = null;
  #settle: ReturnType<typeof setTimeout> | undefined;
  #frame = 0;

  /**
   * `offer` is told the grid that would fill the element, and says whether the session is about to get it. One that
   * `pans` fits only the width, so that a keyboard does not shrink the text. A `legible` one is panned where
   * the whole would be too small to read.
   */
  constructor(
    terminal: Terminal,
    element: HTMLElement,
    offer: (grid: Size) => boolean,
    { pans = false, legible = pans }: { pans?: boolean; legible?: boolean } = {},
  ) {
    this.#terminal = terminal;
    this.#element = element;
    this.#offer = offer;
    this.#pans = pans;
    this.#least = legible ? LEGIBLE[pans ? 'phone' : 'desktop'] : 0;
    this.panning = new Panning(terminal, element);
    this.#observer = new ResizeObserver(() => {
      this.panning.place();
      clearTimeout(this.#settle);
      this.#settle = setTimeout(() => this.refit(), pans ? KEYBOARD_SETTLE_MS : SETTLE_MS);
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

  /** Offers the grid that is wanted now. */
  refit(): void {
    const { cols, rows } = this.wanted;
    if (!this.#offer({ cols, rows }) || (cols === this.#terminal.cols && rows === this.#terminal.rows)) this.#fit();
  }

  zoomTo(scale: number | null): void {
    this.#chosen = scale;
    this.#fit();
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
    const whole = fitGrid(this.#terminal, this.#pans ? { ...this.#box, height: Infinity } : this.#box);
    const wanted = this.#chosen ?? (whole.scale < this.#least ? LEGIBLE.start : 0);
    const larger = wanted > whole.scale ? zoomGrid(this.#terminal, wanted) : whole;
    this.zoomed = larger.scale > whole.scale;
    const { fontSize, squeeze, scale } = this.zoomed ? larger : whole;
    this.#terminal.options.fontSize = fontSize;
    realignScrollbar(this.#terminal);
    this.panning.draw(squeeze, this.#pans || this.zoomed);
    this.scale = scale;
  }
}
