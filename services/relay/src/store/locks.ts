import { setTimeout as sleep } from 'node:timers/promises';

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
  /** The latest work under each name. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(server?: LockServer) {
    this.#server = server;
  }

  /** Waits for whoever has the lock. */
  inTurn<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.#queue(name, async () => {
      for (let pause = PAUSE.first; this.#server && !(await this.#server.take(name));)
        await sleep((pause = Math.min(2 * pause, PAUSE.longest)));
      return this.#holding(name, work);
    });
  }

  /** Does nothing if anyone has the lock. */
  async ifFree(name: string, work: () => Promise<unknown>): Promise<void> {
    if (this.#turns.has(name)) return;
    await this.#queue(name, async () => {
      if ((await this.#server?.take(name)) ?? true) await this.#holding(name, work);
    });
  }

  /** For as long as this process lives. */
  async keep(name: string): Promise<void> {
    this.#turns.set(name, new Promise(() => undefined));
    await this.#server?.take(name);
  }

  async isHeld(name: string): Promise<boolean> {
    return this.#turns.has(name) || ((await this.#server?.isHeldElsewhere(name)) ?? false);
  }

  #queue<T>(name: string, work: () => Promise<T>): Promise<T> {
    const turn = this.#turns.get(name)?.then(work, work) ?? work();
    this.#turns.set(name, turn);
    return turn.finally(() => this.#turns.get(name) === turn && this.#turns.delete(name));
  }

  async #holding<T>(name: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } finally {
      await this.#server?.release(name);
    }
  }
}
