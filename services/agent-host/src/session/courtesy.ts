/** Milliseconds for which a key counts as typing. */
const TYPING = 1000;

/**
 * A flood that runs free fills the processors and the link that an echo needs. So while a person types in another
 * session, it is read in steps of this many bytes, at this many a millisecond. That is still more than anyone reads.
 */
export const GIVING_WAY = { step: 16 * 1024, rate: 4000 } as const;

/** Where on this host a person last typed. */
export class Courtesy {
  #last = { session: '', at: -Infinity };

  typed(session: string, at: number): void {
    this.#last = { session, at };
  }

  isOwedBy(session: string, now: number): boolean {
    return this.#last.session !== session && now - this.#last.at < TYPING;
  }
}
