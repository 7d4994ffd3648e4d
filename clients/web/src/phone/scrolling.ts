import type { View } from '@ptyline/client';
import { encodeMouse } from '@ptyline/terminal';
import { notices } from '../state/notices.svelte.ts';
import type { Emulator } from '../terminal/emulator.ts';
import type { Panning, Point } from '../terminal/panning.ts';

/** Programs move one to five rows for a notch of the wheel. */
const ROWS_PER_NOTCH = 2;

/** What a drag moves: the picture while there is more of it, then the scrollback or the program. */
export class Scrolling {
  readonly #emulator: Emulator;
  readonly #panning: Panning;
  readonly #view: () => View | null;
  /** Pixels that have not yet made a whole step. */
  #rest = 0;
  #hinted = false;

  constructor(emulator: Emulator, panning: Panning, view: () => View | null) {
    this.#emulator = emulator;
    this.#panning = panning;
    this.#view = view;
  }

  /** Says whether anything can move further that way. */
  drag(by: Point, at: Point): boolean {
    const left = this.#panning.moveBy(by);
    const panned = Math.hypot(by.x - left.x, by.y - left.y) > 0.01;
    return (Math.abs(left.y) > 0.01 && this.#scroll(left.y, at, panned)) || panned;
  }

  #scroll(pixels: number, at: Point, panned: boolean): boolean {
    const { terminal, modes } = this.#emulator;
    const view = this.#view();
    const driving = view?.controlling === true && view.state.status === 'live';
    const wheel = driving && modes.mouse === 'buttons';
    const step = this.#panning.cell.height * (wheel ? ROWS_PER_NOTCH : 1);
    const steps = Math.trunc((this.#rest += pixels) / step);
    this.#rest -= steps * step;

    if (!wheel && !modes.alternateScreen) {
      if (steps !== 0) terminal.scrollLines(steps);
      const { viewportY, baseY } = terminal.buffer.active;
      return pixels < 0 ? viewportY > 0 : viewportY < baseY;
    }
    if (!driving) {
      if (steps !== 0 && !panned && !this.#hinted) {
        this.#hinted = true;
        notices.show({ text: 'This program scrolls only for whoever has control.' });
      }
      return false;
    }
    const act = { ...this.#panning.cellAt(at), ctrl: false, alt: false, shift: false };
    const report = encodeMouse({ ...act, button: steps < 0 ? 'up' : 'down' }, modes);
    if (typeof report === 'string') return false;
    if (steps !== 0)
      view.type(
        Uint8Array.from({ length: report.length * Math.abs(steps) }, (_, at) => report[at % report.length] ?? 0),
      );
    return true;
  }
}
