import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, PtylineError } from '@ptyline/protocol';

/** Someone who does numbered work, one `step` after another, and notes what they were told. */
export class Worker {
  /** Steps that succeeded. */
  done = 0;
  /** How often each refusal was met, and the last one. */
  errors = {};
  lastError = null;
  #working = false;
  #loop = Promise.resolve();

  constructor(name, client, random) {
    Object.assign(this, { name, client, random });
  }

  get working() {
    return this.#working;
  }

  start() {
    this.#working = true;
    this.#loop = (async () => {
      while (this.#working) {
        await this.step().catch((error) => this.note(error));
        await sleep(this.pause());
      }
    })();
  }

  /** Resolves once the step under way has ended. */
  stop() {
    this.#working = false;
    return this.#loop;
  }

  note(error) {
    if (!(error instanceof PtylineError)) throw error;
    const kind = error.code === 'internal' ? `internal: ${error.message}` : error.code;
    this.errors[kind] = (this.errors[kind] ?? 0) + 1;
    this.lastError = `${error.code}: ${error.message}`;
  }

  /** Repeats a call under its key until the answer is one that no outage causes. Null if it is stopped before that. */
  async persist(method, input, key) {
    for (const since = performance.now(); ; await sleep(250)) {
      try {
        return await this.client.call(method, input, { key, age: performance.now() - since });
      } catch (error) {
        if (!hasCode(error, 'disconnected', 'unreachable', 'host_offline', 'timeout', 'internal')) throw error;
        this.note(error);
        if (!this.#working) return null;
        this.client.retryNow();
      }
    }
  }
}
