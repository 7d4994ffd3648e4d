import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { PtylineError } from '@ptyline/protocol';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { loadPrincipal } from '../access/principal.ts';
import type { Context, Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { hashOf } from './codes.ts';
import { describeUser } from './directory.ts';
import { countAttempt } from './limit.ts';
import { createLogin, signedIn } from './logins.ts';
import { newTypedCode, readTypedCode } from './typed-codes.ts';

const LIFETIME = 600_000;
/** Within a client's time-out for one request. */
const LONGEST_WAIT = 10_000;
/** Pairings that wait at one time. Anyone can start one, so they are kept in memory alone. */
const MOST_WAITING = 10_000;

interface Pairing {
  code: string;
  secretHash: string;
  label: string;
  address: string;
  createdAt: Date;
  /** `by` is the login that approved it, and null if it was declined. */
  answer?: { by: string | null };
  wake?: () => void;
}

/** A program without a browser asks to sign in, and a person who is signed in elsewhere answers. */
export function pairingHandlers(relay: Relay): Handlers<'pairing'> {
  const byCode = new Map<string, Pairing>();
  const bySecret = new Map<string, Pairing>();
  const starts = new RateLimiterMemory({ points: 100, duration: LIFETIME / 1000 });
  const guesses = new RateLimiterMemory({ points: 20, duration: 60 });

  function forget({ code, secretHash }: Pairing): boolean {
    byCode.delete(code);
    return bySecret.delete(secretHash);
  }

  async function unanswered(typed: string, context: Context): Promise<Pairing> {
    const { user } = signedIn(context);
    await countAttempt(guesses, user.id, 'Too many wrong codes.');
    const pairing = byCode.get(readTypedCode(typed));
    if (!pairing || pairing.answer)
      throw new PtylineError(
        'not_found',
        'Nothing is waiting under that code. Check it, or run "ptyline login" again.',
      );
    await guesses.reward(user.id);
    return pairing;
  }

  return {
    async 'pairing.begin'({ label }, { address }) {
      await countAttempt(starts, address, 'Too many sign-ins were started from your address.');
      if (byCode.size >= MOST_WAITING)
        throw new PtylineError('busy', 'Too many sign-ins are waiting. Try again in a few minutes.');
      const secret = randomBytes(20).toString('hex');
      let code = newTypedCode(8);
      while (byCode.has(code)) code = newTypedCode(8);
      const pairing = { code, secretHash: hashOf(secret), label, address, createdAt: new Date() };
      byCode.set(code, pairing);
      bySecret.set(pairing.secretHash, pairing);
      setTimeout(() => forget(pairing), LIFETIME).unref();
      const expiresAt = new Date(Date.now() + LIFETIME).toISOString();
      return { code, secret, link: `${relay.url}/device#${code}`, expiresAt };
    },

    async 'pairing.describe'({ code: typed }, context) {
      const { code, label, address, createdAt } = await unanswered(typed, context);
      return { code, label, address, sameAddress: address === context.address, createdAt: createdAt.toISOString() };
    },

    async 'pairing.answer'({ code, approve }, context) {
      const pairing = await unanswered(code, context);
      const answered = await context.commit(() => Promise.resolve({ label: pairing.label, address: pairing.address }));
      if (pairing.answer) throw new PtylineError('conflict', 'That was answered a moment ago.');
      pairing.answer = { by: approve ? signedIn(context).credential.id : null };
      pairing.wake?.();
      return answered;
    },

    async 'pairing.wait'({ secret }, context) {
      const over = new PtylineError(
        'not_found',
        'The sign-in was not confirmed within 10 minutes, or the relay has restarted. Run "ptyline login" again.',
      );
      const pairing = bySecret.get(hashOf(secret));
      if (!pairing) throw over;
      const { label } = pairing;
      if (!pairing.answer)
        await Promise.race([
          new Promise<void>((resolve) => (pairing.wake = resolve)),
          sleep(LONGEST_WAIT, undefined, { ref: false }),
        ]);
      if (!pairing.answer || context.call.signal?.aborted) return { login: null, label };
      if (!forget(pairing)) throw over;
      const { by } = pairing.answer;
      if (by === null) throw new PtylineError('denied', 'The sign-in was declined in the browser.');
      const paired = await context.commit(async (tx) => {
        // The login that approved may have been signed out since.
        const { user, actor } = await loadPrincipal(tx, by, Infinity);
        context.actor = actor;
        return { login: { ...(await createLogin(relay, tx, user, label)), user: describeUser(user) }, label };
      });
      relay.connections.listChanged('tokens');
      return paired;
    },
  };
}
