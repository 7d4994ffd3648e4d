import { setTimeout as sleep } from 'node:timers/promises';
import { Queues } from '../queues.ts';

/** Milliseconds between tries for a lock that another node has. */
const PAUSE = { first: 10, longest: 250 };

/** What keeps the other nodes out. A node asks for each name once at a time. */
export interface LockServer {
  take(name: string): Promise<boolean>;
  release(name: string): Promise<void>;
  isHeldElsewhere(name: string): Promise<boolean>;
}

/**
 * Named locks across all nodes. A node loses its locks when it dies, freezes or is cut off from the database, and its
 * work may then go on beside another's. So a lock saves doing something twice, and the work itself must be safe to repeat.
 */
export class Locks {
  readonly #server: LockServer | undefined;
  readonly #turns = new Queues();

  constructor(server?: LockServer) {
    this.#server = server;
  }

  /** Waits for whoever has the lock. */
  inTurn<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.#turns.run(async () => {
      for (let pause = PAUSE.first; this.#server && !(await this.#server.take(name));)
        await sleep((pause = Math.min(2 * pause, PAUSE.longest)));
      return this.#holding(name, work);
    }, name);
  }

  /** Does nothing if anyone has the lock. */
  async ifFree(name: string, work: () => Promise<unknown>): Promise<void> {
    if (this.#turns.isBusy(name)) return;
    await this.#turns.run(async () => {
      if ((await this.#server?.take(name)) ?? true) await this.#holding(name, work);
    }, name);
  }

  /** For as long as this process lives. */
  async keep(name: string): Promise<void> {
    void this.#turns.run(() => new Promise(() => undefined), name);
    await this.#server?.take(name);
  }

  async isHeld(name: string): Promise<boolean> {
    return this.#turns.isBusy(name) || ((await this.#server?.isHeldElsewhere(name)) ?? false);
  }

  async #holding<T>(name: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } finally {
      await this.#server?.release(name);
    }
  }
}
