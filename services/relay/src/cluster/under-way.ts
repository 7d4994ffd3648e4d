/** Counts work in progress, for whoever waits until there is none. */
export class UnderWay {
  readonly #waiting = new Set<() => void>();
  #count = 0;

  add<T>(work: Promise<T>): Promise<T> {
    const done = this.begin();
    work.then(done, done);
    return work;
  }

  /** Gives what to call at its end. */
  begin(): () => void {
    this.#count++;
    return () => {
      // Its answer goes out first, and may lead straight to more work.
      if (--this.#count === 0 && this.#waiting.size > 0) setImmediate(() => this.#wake());
    };
  }

  /** Resolves when there is none, or after so many milliseconds. */
  none(patience: number): Promise<void> {
    return new Promise((resolve) => {
      const settle = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(settle);
        resolve();
      };
      const timer = setTimeout(settle, patience).unref();
      this.#waiting.add(settle);
      setImmediate(() => this.#wake());
    });
  }

  #wake(): void {
    if (this.#count === 0) for (const settle of this.#waiting) settle();
  }
}
