import { EventEmitter, once } from 'node:events';

export interface Wait<T> {
  read(): Promise<T>;
  settled(value: T): boolean;
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

/** Calls that wait for something in the database, and read it again whenever they are woken. */
export class Waiters {
  readonly #wakes = new EventEmitter().setMaxListeners(0);

  /** Gives the value once it is settled, or as it stands when the wait ends. */
  async until<T>(key: string, wait: Wait<T>): Promise<T> {
    const over = new AbortController();
    const end = (): void => over.abort();
    const timer = setTimeout(end, wait.timeoutMs).unref();
    wait.signal?.addEventListener('abort', end);
    try {
      for (;;) {
        const woken = once(this.#wakes, key, { signal: over.signal }).catch(() => undefined);
        const value = await wait.read();
        if (wait.settled(value) || over.signal.aborted || wait.signal?.aborted) return value;
        await woken;
      }
    } finally {
      clearTimeout(timer);
      wait.signal?.removeEventListener('abort', end);
      end();
    }
  }

  wake(key: string): void {
    this.#wakes.emit(key);
  }

  wakeAll(): void {
    for (const key of this.#wakes.eventNames()) if (key !== 'error') this.#wakes.emit(key);
  }
}
