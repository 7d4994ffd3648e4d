/** Milliseconds without a query that end a rest, and the longest rest. A call's queries are closer together than the first. */
const REST = { quiet: 150, most: 1500 };

/**
 * Keeps bulk writes out of people's way on a single connection. One call makes many queries, and if they only took
 * turns, each would wait for a whole bulk transaction.
 */
export class Bulk {
  #asked = 0;
  #rested: Promise<unknown> = Promise.resolve();

  /** For every query and transaction, as it joins the queue. */
  asked(): void {
    this.#asked++;
  }

  /** `transaction` makes exactly one. If anything had to wait for it, the next rests first. */
  run<T>(transaction: () => Promise<T>): Promise<T> {
    let seen = 0;
    const result = this.#rested.then(() => ((seen = this.#asked + 1), transaction()));
    const rest = async (): Promise<void> => {
      for (let rested = 0; this.#asked > seen && rested < REST.most; rested += REST.quiet) {
        seen = this.#asked;
        await new Promise((resolve) => setTimeout(resolve, REST.quiet));
      }
    };
    this.#rested = result.then(rest, rest);
    return result;
  }
}
