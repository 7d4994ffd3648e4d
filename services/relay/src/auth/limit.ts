import { PtylineError } from '@ptyline/protocol';
import type { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';

/** Counts one attempt. Past the limit it throws `what`, and says how long to wait. */
export async function countAttempt(limiter: RateLimiterMemory, key: string, what: string): Promise<void> {
  await limiter.consume(key).catch(({ msBeforeNext }: RateLimiterRes) => {
    const seconds = Math.ceil(msBeforeNext / 1000);
    const wait = seconds > 600 ? `${Math.ceil(seconds / 60)} min` : `${seconds} s`;
    throw new PtylineError('rate_limited', `${what} Try again in ${wait}.`);
  });
}
