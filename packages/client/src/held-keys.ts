import { LIMITS } from '@ptyline/protocol';

/** What is typed while a view or its host moves to another node of the relay. It waits only as long as input may. */
export class HeldKeys {
  readonly #tooLong: () => void;
  readonly #keys: Uint8Array[] = [];
  #limit: ReturnType<typeof setTimeout> | undefined;

  constructor(tooLong: () => void) {
    this.#tooLong = tooLong;
  }

  get holding(): boolean {
    return this.#limit !== undefined;
  }

  /** A second move before the first has ended gains no time. */
  begin(): void {
    this.#limit ??= setTimeout(this.#tooLong, LIMITS.inputAge);
  }

  add(data: Uint8Array): void {
    this.#keys.push(data);
  }

  /** Gives the keys that have waited. */
  end(): Uint8Array[] {
    clearTimeout(this.#limit);
    this.#limit = undefined;
    return this.#keys.splice(0);
  }
}
