import { toPtylineError } from '@ptyline/protocol';
import { describeDuration } from '@ptyline/recording';
import { and, asc, eq, isNotNull, lt, notInArray } from 'drizzle-orm';
import type { Relay } from '../relay.ts';
import { deliveries, destinations } from '../store/alerts-schema.ts';
import { reachOf } from './audience.ts';
import { dropEnded, selectDestinations, within } from './destinations.ts';
import { LIFETIME, type Notice } from './notice.ts';
import { TIMEOUT } from './post.ts';
import { noteResult, send } from './sending.ts';

type Delivery = typeof deliveries.$inferSelect;

/** Milliseconds before each attempt after the first. */
const RETRIES = [2000, 10_000, 60_000, 300_000, 900_000];
const LONGEST_RETRY = Math.max(...RETRIES);
/** Milliseconds after which an attempt is taken to have died with its relay. */
const CLAIM = TIMEOUT + 5000;
/** Milliseconds before looking again at what cannot be decided, for want of a host or the database. */
const UNDECIDED = 5000;
/** Milliseconds between looks for what has grown old, or was queued by a node that has died. */
const SWEEP = 300_000;
/** Attempts at once. Each destination has one at most, so a slow one holds up only itself. */
const MOST_AT_ONCE = 16;

/** Delivers what is queued in the database. */
export class Queue {
  readonly #relay: Relay;
  /** The destinations that have an attempt under way. */
  readonly #busy = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #passes = Promise.resolve();
  #woken = false;
  #sweptAt = 0;
  #closed = false;

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  wake(): void {
    if (this.#woken || this.#closed) return;
    this.#woken = true;
    this.#passes = this.#passes.then(async () => {
      this.#woken = false;
      const wait = await this.#pass().catch((error: unknown) => (this.#failed(error), UNDECIDED));
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.wake(), wait).unref();
    });
  }

  close(): void {
    this.#closed = true;
  }

  /** Starts what is due, and gives the milliseconds until more is. */
  async #pass(): Promise<number> {
    const { db } = this.#relay;
    if (Date.now() - this.#sweptAt >= SWEEP) {
      await db.delete(deliveries).where(lt(deliveries.createdAt, new Date(Date.now() - LIFETIME)));
      await dropEnded(db);
      this.#sweptAt = Date.now();
    }
    while (this.#busy.size < MOST_AT_ONCE && !this.#closed) {
      const [next] = await db
        .select()
        .from(deliveries)
        .where(and(isNotNull(deliveries.dueAt), notInArray(deliveries.destinationId, [...this.#busy])))
        .orderBy(asc(deliveries.dueAt))
        .limit(1);
      if (!next?.dueAt) break;
      if (next.dueAt.getTime() > Date.now()) return Math.min(SWEEP, next.dueAt.getTime() - Date.now());
      const [claimed] = await db
        .update(deliveries)
        .set({ dueAt: new Date(Date.now() + CLAIM) })
        .where(and(eq(deliveries.id, next.id), eq(deliveries.dueAt, next.dueAt)))
        .returning();
      if (!claimed) continue;
      this.#busy.add(claimed.destinationId);
      void this.#attempt(claimed)
        .catch((error: unknown) => this.#failed(error))
        .finally(() => (this.#busy.delete(claimed.destinationId), this.wake()));
    }
    return SWEEP;
  }

  async #attempt({ id, destinationId, sealed, attempts, createdAt }: Delivery): Promise<void> {
    const relay = this.#relay;
    const { db, keyring } = relay;
    const row = eq(deliveries.id, id);
    const notice = JSON.parse(keyring.unseal(sealed ?? '')) as Notice;
    const reach = await reachOf(relay, notice.audience);
    const [destination] = await selectDestinations(db, eq(destinations.id, destinationId), within(reach));
    const wanted = destination && !destination.suspended && destination.kinds.includes(notice.kind);
    if (!wanted || reach.stands === false || Date.now() - createdAt.getTime() > LIFETIME)
      return void (await db.delete(deliveries).where(row));
    if (reach.stands === null)
      return void (await db
        .update(deliveries)
        .set({ dueAt: after(UNDECIDED) })
        .where(row));

    await db
      .update(deliveries)
      .set({ attempts: attempts + 1 })
      .where(row);
    const terminalText = destination.terminalText ? notice.terminalText : undefined;
    const { verdict, text, wait = 0 } = await send(relay, destination, { ...notice, terminalText, id, at: createdAt });
    const pause = verdict === 'again' ? RETRIES[attempts] : undefined;
    const delay = pause && Math.min(LONGEST_RETRY, Math.max(pause, wait));
    await db
      .update(deliveries)
      .set(delay ? { dueAt: after(delay) } : { dueAt: null, sealed: null })
      .where(row);
    const sequel = delay
      ? `The next attempt is ${describeDuration(delay)} later.`
      : `That was the last of ${attempts + 1} attempts.`;
    await noteResult(relay, destinationId, verdict === 'delivered', verdict === 'again' ? `${text} ${sequel}` : text);
  }

  #failed(error: unknown): void {
    if (!this.#closed)
      this.#relay.logger.warn({ reason: toPtylineError(error).message }, 'cannot deliver notifications');
  }
}

function after(milliseconds: number): Date {
  return new Date(Date.now() + milliseconds);
}
