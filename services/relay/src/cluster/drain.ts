import { setTimeout as sleep } from 'node:timers/promises';

/** What a stopping node finishes first, while it still has its sockets and the other nodes. */
export class Drain {
  begun = false;
  readonly #waits: (() => Promise<unknown>)[] = [];

  /** `finish` is called once draining has begun. */
  waitFor(finish: () => Promise<unknown>): void {
    this.#waits.push(finish);
  }

  async run(patience: number): Promise<void> {
    this.begun = true;
    const finished = Promise.allSettled(this.#waits.map((finish) => finish()));
    await Promise.race([finished, sleep(patience, undefined, { ref: false })]);
  }
}
