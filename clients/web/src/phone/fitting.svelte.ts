import type { View } from '@ptyline/client';
import type { Session } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';
import type { Sizing } from '../terminal/sizing.svelte.ts';
import { device } from './device.svelte.ts';

/**
 * The size that a view reports, which the session gets whenever that view has control. A desktop reports its own. A
 * phone reports the session's, and so changes nothing, until its person asks to fit.
 */
export class Fitting {
  fitted = $state(!device.touch);
  #controlling = $state(false);
  #declined = $state(false);
  readonly #sizing: Sizing;
  readonly #view: () => View | null;
  #reported: Size = { cols: 0, rows: 0 };
  #seen: Size = { cols: 0, rows: 0 };

  constructor(sizing: Sizing, view: () => View | null) {
    this.#sizing = sizing;
    this.#view = view;
  }

  /** This view has control, and the session has another screen's size. */
  get possible(): boolean {
    return this.#controlling && !this.fitted;
  }

  get offered(): boolean {
    return this.possible && !this.#declined;
  }

  /** The session takes whatever size this view reports. */
  get resizes(): boolean {
    return this.fitted && this.#controlling && this.#view()?.state.status === 'live';
  }

  /**
   * The size to attach with. A session of just this width was started here, or fitted earlier. Its size may be unknown
   * only to a view that takes no control by attaching.
   */
  begin(known: Size | null): Size {
    const { wanted } = this.#sizing;
    const { cols, rows } = known ?? wanted;
    this.fitted = !device.touch || known?.cols === wanted.cols;
    this.#seen = { cols, rows };
    return (this.#reported = this.fitted ? wanted : this.#seen);
  }

  update({ cols, rows }: Session): void {
    this.#controlling = this.#view()?.controlling ?? false;
    if (!this.#controlling) this.#declined = false;
    const resized = cols !== this.#seen.cols || rows !== this.#seen.rows;
    this.#seen = { cols, rows };
    if (!device.touch) return;
    if (resized && !this.#controlling && cols !== this.#reported.cols) this.fitted = false;
    // With control, a report is a resize, and answering news that is already old would set off the next.
    if (!this.fitted && !this.#controlling) this.#report(this.#seen);
  }

  /** Says whether the session is about to get this grid. */
  offer(grid: Size): boolean {
    if (this.fitted) this.#report(grid);
    return this.resizes;
  }

  fit(): void {
    this.fitted = true;
    this.#sizing.zoomTo(null);
    this.#sizing.panning.followCursor();
    this.#sizing.refit();
  }

  decline(): void {
    this.#declined = true;
  }

  #report(size: Size): void {
    if (size.cols === this.#reported.cols && size.rows === this.#reported.rows) return;
    this.#reported = size;
    this.#view()?.report(size);
  }
}
