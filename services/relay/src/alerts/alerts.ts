import { toPtylineError } from '@ptyline/protocol';
import { and, eq, isNotNull } from 'drizzle-orm';
import type { Appended } from '../audit/log.ts';
import type { Relay } from '../relay.ts';
import { deliveries } from '../store/alerts-schema.ts';
import { change } from '../store/store.ts';
import { Absences } from './absences.ts';
import { reachOf } from './audience.ts';
import { dropEnded, selectDestinations, within, type StoredDestination } from './destinations.ts';
import { enqueue } from './enqueue.ts';
import type { Notice } from './notice.ts';
import { approvalNotice, journalNotice } from './occasions.ts';
import { Queue } from './queue.ts';

/** Milliseconds in which someone who is looking at a request has answered it. */
const WATCHED = 60_000;

/** Tells people what needs them, by Web Push and webhooks. Nothing that calls it waits for it or fails with it. */
export class Alerts {
  readonly queue: Queue;
  readonly absences: Absences;
  readonly #relay: Relay;
  #work = Promise.resolve();
  #closed = false;

  constructor(relay: Relay) {
    this.#relay = relay;
    this.queue = new Queue(relay);
    this.absences = new Absences(relay, (work) => this.#inOrder(work));
  }

  /** The one entry point. Call it once the change that the notice is about has been committed. */
  tell(notice: Notice): void {
    this.#inOrder(() => this.#tell(notice));
  }

  /** Drops what is still undelivered on a topic, for when the matter is settled in a way that its audience cannot see. */
  withdraw(topic: string): void {
    const waiting = and(eq(deliveries.topic, topic), isNotNull(deliveries.dueAt));
    this.#inOrder(() => this.#relay.db.delete(deliveries).where(waiting));
  }

  approvalAsked(id: string): void {
    this.#inOrder(async () => {
      const approval = await this.#relay.approvals.get(id);
      await this.#tellUnlessSeen(approvalNotice(approval), approval.agentId, approval.sessionId ?? undefined);
    });
  }

  /** Takes a host's new audit rows. */
  journaled(rows: Appended[]): void {
    for (const row of rows)
      this.#inOrder(async () =>
        this.#tellUnlessSeen(await journalNotice(this.#relay, row), row.actor.id, row.session?.id),
      );
  }

  rightsChanged(): void {
    this.#inOrder(() => dropEnded(this.#relay.db));
  }

  /** The destinations that are in a notice's audience and have asked for its like. */
  async wanting({ audience, kind, ranFor = Infinity }: Notice): Promise<StoredDestination[]> {
    const reached = await selectDestinations(this.#relay.db, within(await reachOf(this.#relay, audience)));
    return reached.filter((each) => !each.suspended && each.kinds.includes(kind) && ranFor >= each.longCommandMs);
  }

  start(): void {
    this.queue.wake();
    this.absences.start();
  }

  /** It comes before the hosts' links are closed, which is no news. */
  close(): void {
    this.#closed = true;
    this.queue.close();
  }

  async #tell(notice: Notice | null): Promise<void> {
    const { db, keyring } = this.#relay;
    const wanting = notice ? await this.wanting(notice) : [];
    if (!notice || wanting.length === 0) return;
    await change(db, (tx) => enqueue(tx, keyring, notice, wanting));
    this.queue.wake();
  }

  /** What an assistant asks for in front of its user is told only if it is still open a while later. */
  async #tellUnlessSeen(notice: Notice | null, askerId: string, sessionId: string | undefined): Promise<void> {
    if (!notice || !(await this.#relay.assistant.isWatched(askerId, sessionId))) return this.#tell(notice);
    setTimeout(() => this.tell(notice), WATCHED).unref();
  }

  #inOrder(work: () => Promise<unknown>): void {
    this.#work = this.#work
      .then(async () => void (this.#closed || (await work())))
      .catch((error: unknown) => {
        if (!this.#closed)
          this.#relay.logger.warn({ reason: toPtylineError(error).message }, 'cannot queue a notification');
      });
  }
}
