/** Milliseconds for which a key counts as typing. */
const TYPING = 1000;

/** Where on this host a person last typed, and so which sessions give way. */
export class Courtesy {
  #last = { session: '', at: -Infinity };

  typed(session: string, at: number): void {
    this.#last = { session, at };
  }

  isOwed(now: number): boolean {
    return now - this.#last.at < TYPING;
  }

  isOwedBy(session: string, now: number): boolean {
    return this.#last.session !== session && this.isOwed(now);
  }
}
