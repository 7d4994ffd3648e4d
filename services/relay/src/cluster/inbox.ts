/** Acts on what arrives from other nodes, in order. */
export class Inbox {
  readonly #failed: (error: unknown) => void;
  readonly #waiting: (() => unknown)[] = [];
  #paused = false;

  constructor(failed: (error: unknown) => void) {
    this.#failed = failed;
  }

  add(act: () => unknown): void {
    if (this.#waiting.push(act) === 1) this.#work();
  }

  /** Redis delivers a batch with no turn for promises in it, so a message could overtake whoever awaits an answer. */
  pause(): void {
    if (this.#paused) return;
    this.#paused = true;
    setImmediate(() => {
      this.#paused = false;
      this.#work();
    });
  }

  #work(): void {
    while (!this.#paused && this.#waiting[0]) {
      try {
        this.#waiting[0]();
      } catch (error) {
        this.#failed(error);
      }
      this.#waiting.shift();
    }
  }
}
