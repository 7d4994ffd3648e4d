import { setTimeout as sleep } from 'node:timers/promises';
import { toPtylineError } from '@ptyline/protocol';
import { asc, gt, max, sql } from 'drizzle-orm';
import { topic, type Topic } from '../cluster/topic.ts';
import type { Relay } from '../relay.ts';
import { bulletins } from '../store/nodes-schema.ts';
import { LOCKS, type Db } from '../store/store.ts';

/** Milliseconds between reads that nothing asked for. This is how late a bulletin is without Redis. */
const POLL = 250;
/** Milliseconds for which a call waits for the other nodes to act on its bulletin. */
const PATIENCE = 1000;
const RETRY = 1000;
/** Milliseconds without a read after which nothing in memory is trusted. Bulletins are kept far longer. */
const LAPSE = 30_000;

/** Its answer says that the node has acted on every bulletin so far. */
const READ = topic<null>('bulletins.read');

type Handler<Message> = (message: Message) => unknown;

/**
 * Changes that no node may miss. Each is a row in Postgres, which every node reads in order, and Redis only says when to
 * look. A message is JSON, and names what has changed: a handler reads the rest from the database.
 */
export class Bulletins {
  readonly #relay: Relay;
  readonly #handlers = new Map<string, Handler<never>>();
  readonly #rechecks: (() => unknown)[] = [];
  readonly #outages: ((milliseconds: number) => void)[] = [];
  readonly #acting = new Set<Promise<unknown>>();
  #last = 0;
  #readAt = 0;
  #reading: Promise<void> = Promise.resolve();
  #next: Promise<void> | null = null;
  /** Something may have changed that no bulletin tells of. */
  #doubtful = false;
  #closed = false;

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  /** A topic has one handler. */
  on<M>({ name }: Topic<M>, handler: Handler<M>): void {
    this.#handlers.set(name, handler);
  }

  /** For when a node may have died between a change and its bulletin, or this one has been out of touch. */
  onRecheck(recheck: () => unknown): void {
    this.#rechecks.push(recheck);
  }

  /** It is called again and again while the database is away, with how long that has been. */
  onOutage(handler: (milliseconds: number) => void): void {
    this.#outages.push(handler);
  }

  /** Acts on it here, and has the others do so. */
  async post<M>(to: Topic<M>, message: NoInfer<M>): Promise<void> {
    await Promise.all([this.#handlers.get(to.name)?.(message as never), this.tellOthers(to, message)]);
  }

  /** Resolves once those in contact have acted on it, or have taken too long. It never rejects. */
  async tellOthers<M>({ name }: Topic<M>, message: NoInfer<M>): Promise<void> {
    const { driver, cluster } = this.#relay;
    if (!driver.aside) return;
    const told = this.#store(driver.aside.db, name, JSON.stringify(message)).then(() =>
      cluster.askOthers(READ, null, { timeout: PATIENCE }),
    );
    await Promise.race([told, sleep(PATIENCE, undefined, { ref: false })]);
  }

  /** It comes before anything is loaded into memory. */
  async start(): Promise<void> {
    const { driver, cluster } = this.#relay;
    const db = driver.aside?.db;
    if (!db) return;
    [this.#last, this.#readAt] = [await headOf(db), performance.now()];
    cluster.answer(READ, async () => {
      await this.#read(db);
      await Promise.all(this.#acting);
    });
    const doubt = (): void => void (this.#doubtful = true);
    cluster.onNodeGone(doubt);
    cluster.onResumed(doubt);
    void this.#poll(db);
  }

  close(): void {
    this.#closed = true;
  }

  /** The change is committed already, so this keeps trying. */
  async #store(db: Db, name: string, json: string): Promise<void> {
    const { cluster, logger } = this.#relay;
    // The lock makes the numbers follow the commits, so that a reader passes over none.
    const insert = sql`insert into ${bulletins} (node, topic, message)
      select ${cluster.id}, ${name}, ${json} from pg_advisory_xact_lock(${sql.raw(String(LOCKS.bulletins))})`;
    for (let tries = 0; !this.#closed; tries++) {
      try {
        return void (await db.execute(insert));
      } catch (error) {
        if (tries === 0) logger.warn({ reason: toPtylineError(error).message }, 'cannot tell the other nodes yet');
        await sleep(RETRY, undefined, { ref: false });
      }
    }
  }

  async #poll(db: Db): Promise<void> {
    while (!this.#closed) {
      await this.#read(db);
      await sleep(POLL, undefined, { ref: false });
    }
  }

  /** A read that begins after this call. It never rejects. */
  #read(db: Db): Promise<void> {
    return (this.#next ??= this.#reading =
      this.#reading.then(async () => {
        this.#next = null;
        await this.#takeIn(db).catch(() => {
          this.#doubtful = true;
          for (const handler of this.#outages) handler(performance.now() - this.#readAt);
        });
      }));
  }

  async #takeIn(db: Db): Promise<void> {
    const doubtful = this.#doubtful || performance.now() - this.#readAt > LAPSE;
    this.#doubtful = false;
    // A standby that has taken over may be behind.
    if (doubtful) this.#last = Math.min(this.#last, await headOf(db));
    const rows = await db.select().from(bulletins).where(gt(bulletins.seq, this.#last)).orderBy(asc(bulletins.seq));
    this.#readAt = performance.now();
    if (this.#closed) return;
    for (const { seq, node, topic: name, message } of rows) {
      this.#last = seq;
      if (node === this.#relay.cluster.id) continue;
      const acting = this.#act(() => this.#handlers.get(name)?.(JSON.parse(message) as never));
      this.#acting.add(acting);
      void acting.then(() => this.#acting.delete(acting));
    }
    if (doubtful) for (const recheck of this.#rechecks) void this.#act(recheck);
  }

  async #act(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (this.#closed) return;
      this.#relay.logger.warn({ reason: toPtylineError(error).message }, "cannot act on another node's change yet");
      setTimeout(() => (this.#doubtful = true), RETRY).unref();
    }
  }
}

async function headOf(db: Db): Promise<number> {
  const [head] = await db.select({ seq: max(bulletins.seq) }).from(bulletins);
  return head?.seq ?? 0;
}
