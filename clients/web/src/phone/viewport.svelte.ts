import './targets.css';
import './viewport.css';
import { device } from './device.svelte.ts';

/** CSS pixels. A browser's own bars come and go by less than this, and every keyboard takes more. */
const LEAST_KEYBOARD = 130;
/** With less height than this, the page's bars make way for the terminal. */
const CRAMPED = 300;

/**
 * Keeps the page inside what the on-screen keyboard leaves visible. Android shrinks the page by itself; iOS lays the
 * keyboard over it and may scroll it, which only the visual viewport shows.
 */
class Viewport {
  keyboard = $state(false);
  /** The greatest height at each width, which is that with no keyboard. */
  readonly #tallest: Record<number, number> = {};

  constructor(visual: VisualViewport | null) {
    if (!visual || !device.touch) return;
    for (const name of ['resize', 'scroll']) visual.addEventListener(name, () => this.#measure(visual));
    this.#measure(visual);
  }

  #measure({ height, offsetTop, scale }: VisualViewport): void {
    // A page that the person has magnified is theirs to move.
    if (Math.abs(scale - 1) > 0.01) return;
    const root = document.documentElement;
    const tallest = (this.#tallest[innerWidth] = Math.max(this.#tallest[innerWidth] ?? 0, root.clientHeight));
    root.style.setProperty('--hidden-top', `${offsetTop}px`);
    root.style.setProperty('--hidden-bottom', `${Math.max(0, root.clientHeight - offsetTop - height)}px`);
    root.toggleAttribute('data-cramped', height < CRAMPED);
    this.keyboard = tallest - height > LEAST_KEYBOARD || height < CRAMPED - LEAST_KEYBOARD / 2;
  }
}

export const viewport = new Viewport(visualViewport);
