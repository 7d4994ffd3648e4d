import { setImmediate } from 'node:timers/promises';

/** A share of the event loop, for long work. Asking is apart from waiting, so that work within its turn never awaits. */
export class Turn {
  readonly #length: number;
  #ends: number;

  constructor(milliseconds = 8) {
    this.#length = milliseconds;
    this.#ends = performance.now() + milliseconds;
  }

  get over(): boolean {
    return performance.now() >= this.#ends;
  }

  async next(): Promise<void> {
    await setImmediate();
    this.#ends = performance.now() + this.#length;
  }
}
