/** A program that sets its title in a loop must not flood everyone with reports. */
const REST = 100;

/** Makes one announcement of many changes. */
export class Announcer {
  readonly #tell: () => void;
  #state: 'idle' | 'soon' | 'resting' | 'again' = 'idle';

  constructor(tell: () => void) {
    this.#tell = tell;
  }

  /** In the event loop's next turn. */
  soon(): void {
    if (this.#state === 'soon') return;
    this.#state = 'soon';
    setImmediate(() => {
      this.#state = 'resting';
      this.#tell();
      setTimeout(() => {
        if (this.#state === 'again') this.soon();
        else if (this.#state === 'resting') this.#state = 'idle';
      }, REST).unref();
    });
  }

  /** After a rest since the last one. */
  paced(): void {
    if (this.#state === 'idle') this.soon();
    else if (this.#state === 'resting') this.#state = 'again';
  }
}
