import { randomBytes } from 'node:crypto';
import { PtylineError } from '@ptyline/protocol';
import { and, eq, gt, lte, type SQL } from 'drizzle-orm';
import { loadPrincipal } from '../access/principal.ts';
import { topic } from '../cluster/topic.ts';
import type { Context, Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { Limit } from '../shared/limit.ts';
import { Waiters } from '../shared/waiters.ts';
import { pairings } from '../store/nodes-schema.ts';
import { hashOf } from './codes.ts';
import { describeUser } from './directory.ts';
import { createLogin, signedIn } from './logins.ts';
import { newTypedCode, readTypedCode } from './typed-codes.ts';

const LIFETIME = 600_000;
/** Within a client's time-out for one request. */
const LONGEST_WAIT = 10_000;
/** Pairings that wait at one time, since anyone can start one. */
const MOST_WAITING = 10_000;

/** By its secret's hash. */
const ANSWERED = topic<string>('pairing.answered');

type Pairing = typeof pairings.$inferSelect;

/** A program without a browser asks to sign in, and a person who is signed in elsewhere answers. */
export function pairingHandlers(relay: Relay): Handlers<'pairing'> {
  const { db, keyring, bulletins } = relay;
  const starts = new Limit(relay, 'pairings', { points: 100, duration: LIFETIME / 1000 });
  const guesses = new Limit(relay, 'pairing codes', { points: 20, duration: 60 });
  const waiters = new Waiters();
  bulletins.on(ANSWERED, (secretHash) => waiters.wake(secretHash));

  const digestOf = (code: string): string => keyring.mac('pairing', code).toString('base64url');
  const oldest = (): Date => new Date(Date.now() - LIFETIME);

  async function lookUp(which: SQL): Promise<Pairing | undefined> {
    const [pairing] = await db
      .select()
      .from(pairings)
      .where(and(which, gt(pairings.createdAt, oldest())));
    return pairing;
  }

  async function unanswered(typed: string, context: Context): Promise<Pairing & { code: string }> {
    const { user } = signedIn(context);
    await guesses.admit(user.id, 'Too many wrong codes.');
    const code = readTypedCode(typed);
    const pairing = await lookUp(eq(pairings.codeDigest, digestOf(code)));
    if (pairing?.status !== 'waiting')
      throw new PtylineError(
        'not_found',
        'Nothing is waiting under that code. Check it, or run "ptyline login" again.',
      );
    await guesses.refund(user.id);
    return { ...pairing, code };
  }

  return {
    async 'pairing.begin'({ label }, { address }) {
      await starts.admit(address, 'Too many sign-ins were started from your address.');
      await db.delete(pairings).where(lte(pairings.createdAt, oldest()));
      if ((await db.$count(pairings)) >= MOST_WAITING)
        throw new PtylineError('busy', 'Too many sign-ins are waiting. Try again in a few minutes.');
      const [secret, createdAt] = [randomBytes(20).toString('hex'), new Date()];
      const expiresAt = new Date(createdAt.getTime() + LIFETIME).toISOString();
      for (;;) {
        const code = newTypedCode(8);
        const [stored] = await db
          .insert(pairings)
          .values({
            secretHash: hashOf(secret),
            codeDigest: digestOf(code),
            label,
            address,
            createdAt,
            status: 'waiting',
          })
          .onConflictDoNothing()
          .returning();
        if (stored) return { code, secret, link: `${relay.url}/device#${code}`, expiresAt };
      }
    },

    async 'pairing.describe'({ code: typed }, context) {
      const { code, label, address, createdAt } = await unanswered(typed, context);
      return { code, label, address, sameAddress: address === context.address, createdAt: createdAt.toISOString() };
    },

    async 'pairing.answer'({ code, approve }, context) {
      const { secretHash, label, address } = await unanswered(code, context);
      const answered = await context.commit(async (tx) => {
        const [first] = await tx
          .update(pairings)
          .set({ status: approve ? 'approved' : 'declined', answeredBy: signedIn(context).credential.id })
          .where(and(eq(pairings.secretHash, secretHash), eq(pairings.status, 'waiting')))
          .returning();
        if (!first) throw new PtylineError('conflict', 'That was answered a moment ago.');
        return { label, address };
      });
      await bulletins.post(ANSWERED, secretHash);
      return answered;
    },

    async 'pairing.wait'({ secret }, context) {
      const over = new PtylineError(
        'not_found',
        'The sign-in was not confirmed within 10 minutes. Run "ptyline login" again.',
      );
      const own = eq(pairings.secretHash, hashOf(secret));
      const { signal } = context.call;
      const pairing = await waiters.until(hashOf(secret), {
        ...{ timeoutMs: LONGEST_WAIT, signal, read: () => lookUp(own) },
        settled: (found) => found?.status !== 'waiting',
      });
      if (!pairing) throw over;
      const { label, status, answeredBy } = pairing;
      if (status === 'waiting' || signal?.aborted) return { login: null, label };
      if ((await db.delete(pairings).where(own).returning()).length === 0) throw over;
      if (status === 'declined') throw new PtylineError('denied', 'The sign-in was declined in the browser.');
      const paired = await context.commit(async (tx) => {
        // The login that approved may have been signed out since.
        const { user, actor } = await loadPrincipal(tx, answeredBy ?? '', Infinity);
        context.actor = actor;
        return { login: { ...(await createLogin(relay, tx, user, label)), user: describeUser(user) }, label };
      });
      relay.connections.listChanged('tokens');
      return paired;
    },
  };
}
