import type { View } from '@ptyline/client';
import { isReport } from '@ptyline/terminal';
import type { Emulator } from '../terminal/emulator.ts';
import type { Keys } from '../terminal/keys.svelte.ts';
import type { Point } from '../terminal/panning.ts';
import type { Sizing } from '../terminal/sizing.svelte.ts';
import { device } from './device.svelte.ts';
import { Draft } from './draft.svelte.ts';
import { Fitting } from './fitting.svelte.ts';
import { Gestures } from './gestures.ts';
import { Scrolling } from './scrolling.ts';
import { Selection } from './selection.svelte.ts';
import { SoftKeyboard } from './soft-keyboard.ts';

interface Parts {
  /** The session's. */
  id: string;
  element: HTMLElement;
  emulator: Emulator;
  sizing: Sizing;
  view: () => View | null;
  /** Something was to be sent with no view to send it. */
  refused: () => void;
  signal: AbortSignal;
}

/** A pinch that changes less than this was two fingers moving the picture. */
const LEAST_PINCH = 0.06;

/** What fingers and an on-screen keyboard do with one terminal. */
export class Handheld {
  readonly keys: Keys;
  readonly fitting: Fitting;
  readonly selection: Selection;
  readonly draft: Draft;
  /** Null on a device with a keyboard of its own. */
  readonly keyboard: SoftKeyboard | null;
  readonly #parts: Parts;
  readonly #gestures: Gestures;

  constructor(parts: Parts) {
    const { id, element, emulator, sizing, view, signal } = (this.#parts = parts);
    const { panning } = sizing;
    const scrolling = new Scrolling(emulator, panning, view);
    const selection = (this.selection = new Selection(emulator.terminal, panning));
    this.keys = emulator.keys;
    this.fitting = new Fitting(sizing, view);
    this.keyboard = device.touch ? new SoftKeyboard(element, emulator, signal) : null;
    this.draft = new Draft(
      id,
      () => emulator.modes,
      (text) => this.#deliver(text),
    );
    this.#gestures = new Gestures(
      element,
      {
        grab: (at) => selection.grab(at),
        tap: () => this.#tap(),
        hold: (at) => selection.word(at),
        unhold: () => selection.clear(),
        extend: (to) => selection.extend(to),
        drag: (by, at) => scrolling.drag(by, at),
        pinch: (factor, from, to, done) => (done ? this.zoom(factor, from, to) : panning.stretch(factor, from, to)),
      },
      signal,
    );
    emulator.terminal.onData((text) => isReport(text) || this.#typed());
  }

  /** A session that is fitted to this screen is fitted again in the new font. Any other is only magnified. */
  zoom(factor: number, from: Point = this.#cursor, to: Point = from): void {
    const { sizing } = this.#parts;
    const refits = device.touch && this.fitting.resizes;
    sizing.panning.zoom(from, to, () => {
      if (Math.abs(factor - 1) < LEAST_PINCH) return;
      if (!refits) return sizing.zoomTo(sizing.scale * factor);
      device.scaleText(factor);
      this.fitting.fit();
    });
    if (refits) sizing.panning.followCursor();
  }

  /** The start of the cursor's row, or the nearest point to it that shows. */
  get #cursor(): Point {
    const { emulator, sizing, element } = this.#parts;
    const { y } = sizing.panning.pointOf(0, emulator.terminal.buffer.active.cursorY);
    return { x: 0, y: Math.max(0, Math.min(element.clientHeight, y)) };
  }

  #tap(): boolean {
    if (this.selection.handles) {
      this.selection.clear();
      return false;
    }
    if (this.#parts.view()?.session?.can.control) this.keyboard?.show();
    return true;
  }

  #typed(): void {
    this.#gestures.brake();
    this.#parts.sizing.panning.followCursor();
  }

  async #deliver(text: string): Promise<boolean> {
    const view = this.#parts.view();
    if (!view) this.#parts.refused();
    this.#typed();
    this.#parts.emulator.terminal.scrollToBottom();
    return (await view?.deliver(new TextEncoder().encode(text))) ?? false;
  }
}
