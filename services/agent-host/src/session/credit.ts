import type { Fanout } from '@ptyline/protocol';

const KiB = 1024;
/** The holder may read about this many milliseconds of parsing ahead. */
const AHEAD = { ms: 20, least: 8 * KiB, initial: 32 * KiB, most: 512 * KiB };
/**
 * A flood that runs free fills the processors and the link that an echo needs. So while a person types in another
 * session, it is read in steps of this many bytes, at this many a millisecond. That is still more than anyone reads.
 */
const GIVING_WAY = { step: 16 * KiB, rate: 1000 };

export interface CreditTerms {
  /** The cursor that the parser has reached. */
  parsed(): number;
  paced(): Fanout['pacedTo'];
  givesWay(): boolean;
  grant(cursor: number): void;
}

/** How far a holder may read its PTY: a little ahead of both the parser and the controller. It starts held. */
export class Credit {
  readonly #terms: CreditTerms;
  #granted = 0;
  #held = true;
  #parseAhead = AHEAD.initial;
  /** Set while the next grant waits, so as to give way. */
  #pause: NodeJS.Timeout | undefined;

  constructor(terms: CreditTerms) {
    this.#terms = terms;
  }

  /** Stops the holder reading, or lets it go on. */
  hold(held: boolean): void {
    [this.#held, this.#granted] = [held, 0];
    if (held) this.#terms.grant(0);
    else this.renew();
  }

  parsed(bytes: number, milliseconds: number): void {
    if (bytes < KiB) return;
    const ahead = Math.max(AHEAD.least, (bytes / milliseconds) * AHEAD.ms);
    this.#parseAhead = Math.min(AHEAD.most, 2 * this.#parseAhead, ahead);
  }

  renew(): void {
    if (this.#held || this.#pause) return;
    const [paced, givesWay] = [this.#terms.paced(), this.#terms.givesWay()];
    const ahead = Math.min(this.#parseAhead, paced?.window ?? Infinity, givesWay ? GIVING_WAY.step : Infinity);
    const cursor = Math.floor(Math.min(this.#terms.parsed(), paced?.cursor ?? Infinity) + ahead);
    if (cursor - this.#granted < ahead / 4) return;
    if (givesWay) {
      const resume = (): void => ((this.#pause = undefined), this.renew());
      this.#pause = setTimeout(resume, Math.min(ahead, cursor - this.#granted) / GIVING_WAY.rate);
    }
    this.#granted = cursor;
    this.#terms.grant(cursor);
  }
}
