import { PtylineError } from '@ptyline/protocol';
import { RateLimiterMemory, RateLimiterPostgres, RateLimiterRes } from 'rate-limiter-flexible';
import type { Relay } from '../relay.ts';

/** At so many times its limit, a node refuses a key by itself, and a flood no longer reaches the database. */
const FLOOD = 4;

/** So many `points` for each key within `duration` seconds, on all nodes together. It may be used inside a transaction. */
export class Limit {
  readonly points: number;
  readonly #counts: RateLimiterMemory | RateLimiterPostgres;
  readonly #digest: (key: string) => string;

  /** Without a relay, or on one that is alone, it counts in memory. */
  constructor(relay: Relay | undefined, name: string, rate: { points: number; duration: number }) {
    const aside = relay?.driver.aside;
    this.points = rate.points;
    // A key may be an address, or a password that was typed as a name.
    this.#digest = aside ? (key) => relay.keyring.mac('attempt', key).toString('base64url') : (key) => key;
    this.#counts = aside
      ? new RateLimiterPostgres({
          ...{ ...rate, keyPrefix: name, inMemoryBlockOnConsumed: FLOOD * rate.points },
          ...{ storeClient: aside, storeType: 'client', tableName: 'attempts' },
          ...{ tableCreated: true, clearExpiredByTimeout: false },
        })
      : new RateLimiterMemory(rate);
  }

  /** Counts one attempt. Gives null, or past the limit the milliseconds to wait. */
  count(key: string): Promise<number | null> {
    return this.#counts.consume(this.#digest(key)).then(
      () => null,
      (refusal: unknown) => {
        if (refusal instanceof RateLimiterRes) return refusal.msBeforeNext;
        throw refusal;
      },
    );
  }

  /** Counts one attempt. Past the limit it throws `what`, and says how long to wait. */
  async admit(key: string, what: string): Promise<void> {
    const left = await this.count(key);
    if (left === null) return;
    const seconds = Math.ceil(left / 1000);
    const wait = seconds > 600 ? `${Math.ceil(seconds / 60)} min` : `${seconds} s`;
    throw new PtylineError('rate_limited', `${what} Try again in ${wait}.`);
  }

  async isSpent(key: string): Promise<boolean> {
    return (await this.#counts.get(this.#digest(key)))?.remainingPoints === 0;
  }

  /** Takes one attempt back. */
  async refund(key: string): Promise<void> {
    await this.#counts.reward(this.#digest(key));
  }

  async clear(key: string): Promise<void> {
    await this.#counts.delete(this.#digest(key));
  }
}
