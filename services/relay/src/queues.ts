/** Work that takes turns: each piece starts once the one before it has ended, whether or not that one failed. */
export class Queues {
  /** The end of the latest work under each key. */
  readonly #ends = new Map<string, Promise<unknown>>();

  /** It waits only for work under the same key. */
  run<T>(work: () => Promise<T>, key = ''): Promise<T> {
    const result = Promise.resolve(this.#ends.get(key)).then(work);
    const ended = (): unknown => this.#ends.get(key) === end && this.#ends.delete(key);
    const end: Promise<unknown> = result.then(ended, ended);
    this.#ends.set(key, end);
    return result;
  }

  isBusy(key: string): boolean {
    return this.#ends.has(key);
  }
}
