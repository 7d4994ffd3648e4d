import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { PtylineError, toPtylineError } from '@ptyline/protocol';
import postgres from 'postgres';
import type { LockServer } from './locks.ts';
import { LOCKS } from './store.ts';

const LOCK_NOT_AVAILABLE = '55P03';
/** How often the relay makes sure that it still has its locks, which Postgres drops with the connection. */
const LOCK_CHECK = 1000;
/** Milliseconds of silence after which Postgres takes a node to be frozen, and frees what the others wait for. */
export const FROZEN = 10_000;

export const CONNECTING = { onnotice: (): void => undefined, connect_timeout: 10, backoff: (): number => 0 };
/** Seconds. A relay must find out that the server has gone silent, which TCP would not say for minutes. */
export const IMPATIENT = { query_timeout: 5, cancel_timeout: 2 };

/**
 * A relay's hold on its Postgres database, through one connection. A lone relay has the database to itself, since it
 * would miss another's revocations. Nodes share it.
 */
export class Tenancy implements LockServer {
  readonly #sql: postgres.Sql;
  readonly #where: string;
  readonly #shared: boolean;
  readonly #mark = randomBytes(8).toString('hex');
  /** When it last gave up all its connections, until the server has ended them too. */
  #gaveUpAt: number | null = null;
  /** Counts the connections that were lost. */
  #era = 0;
  #enteredIn = -1;
  /** The era in which each lock was taken. */
  readonly #held = new Map<string, number>();
  #closed = false;

  /** `wentSilent` is called when its connection is given up for want of any answer. */
  constructor(url: string, shared: boolean, wentSilent: () => void) {
    const { host, pathname } = new URL(url);
    this.#where = `${host}${pathname}`;
    this.#shared = shared;
    this.#sql = postgres(url, {
      ...{ ...CONNECTING, ...IMPATIENT, max: 1, max_lifetime: null },
      onclose: (_id, { cause }) => {
        this.#era++;
        if ((cause as { code?: string } | undefined)?.code !== 'CANCEL_UNANSWERED') return;
        this.#gaveUpAt = performance.now();
        wentSilent();
      },
    });
    if (!shared) this.own(this.#sql);
  }

  /** Names a pool's connections as this process's. It comes before the first query. Postgres keeps 63 bytes of a name. */
  own({ options: { connection } }: postgres.Sql): void {
    connection.application_name = `${this.#mark} ${connection.application_name}`;
  }

  /** `displaced` is called if another relay takes the database while this one is cut off from it. */
  async open(displaced: (error: unknown) => void): Promise<void> {
    await this.#enter();
    void this.#stay(displaced);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#sql.end({ timeout: 1 });
  }

  async take(name: string): Promise<boolean> {
    const taken = await this.#call('pg_try_advisory_lock', name);
    if (taken) this.#held.set(name, this.#era);
    return taken;
  }

  async release(name: string): Promise<void> {
    this.#held.delete(name);
    // Letting go can fail only with the connection, which takes the lock with it.
    await this.#call('pg_advisory_unlock', name).catch(() => undefined);
  }

  async isHeldElsewhere(name: string): Promise<boolean> {
    return !(await this.#call('pg_try_advisory_xact_lock_shared', name));
  }

  async #call(action: string, name: string): Promise<boolean> {
    const key = createHash('sha256').update(name).digest().readBigInt64BE();
    const [row] = await this.#sql.unsafe<{ done: boolean }[]>(`select ${action}($1::bigint) as done`, [String(key)]);
    return row?.done ?? false;
  }

  async #enter(): Promise<void> {
    const sql = this.#sql;
    try {
      await sql`set lock_timeout = '2s'`;
      if (this.#shared) {
        await sql.unsafe(`set idle_session_timeout = ${FROZEN}`);
        await sql`select pg_advisory_lock_shared(${LOCKS.relay})`;
      } else {
        await this.#endGivenUp();
        await sql`select pg_advisory_lock(${LOCKS.relay})`;
      }
      this.#enteredIn = this.#era;
    } catch (error) {
      const { code } = error as { code?: string };
      if (code === LOCK_NOT_AVAILABLE)
        throw new PtylineError(
          'conflict',
          `Another relay is already using the database ${this.#where}. Stop it first. To run several nodes, give each of them REDIS_URL.`,
        );
      throw new PtylineError(
        'unreachable',
        `Cannot use the database ${this.#where} from DATABASE_URL: ${toPtylineError(error).message || code}.`,
      );
    }
  }

  /**
   * The server may not have heard that connections were given up or reset, and would keep their locks. A node's time
   * out there, but a lone relay keeps its database however long it is frozen.
   */
  async #endGivenUp(): Promise<void> {
    const seconds = this.#gaveUpAt === null ? null : (performance.now() - this.#gaveUpAt) / 1000;
    await this.#sql`select pg_terminate_backend(pid) from pg_stat_activity
      where starts_with(application_name, ${this.#mark}) and pid <> pg_backend_pid()
        and (backend_start < now() - make_interval(secs => ${seconds})
          or pid in (select pid from pg_locks where locktype = 'advisory' and classid = 0 and objid = ${LOCKS.relay}))`;
    this.#gaveUpAt = null;
  }

  async #stay(displaced: (error: unknown) => void): Promise<void> {
    while (!this.#closed) {
      if (this.#enteredIn !== this.#era)
        await this.#enter().catch((error: PtylineError) => error.code === 'conflict' && displaced(error));
      await this.#renew().catch(() => undefined);
      await sleep(LOCK_CHECK, undefined, { ref: false });
    }
  }

  async #renew(): Promise<void> {
    await this.#sql`select 1`;
    for (const [name, era] of this.#held)
      if (era !== this.#era && (await this.#call('pg_try_advisory_lock', name)) && this.#held.has(name))
        this.#held.set(name, this.#era);
  }
}
