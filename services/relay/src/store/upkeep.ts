import { setTimeout as sleep } from 'node:timers/promises';
import { choresFor, type Wear } from './chores.ts';

const MiB = 1024 * 1024;
/** Milliseconds: between looks at the WAL, without a query to count as quiet, and between thorough rounds. */
const EVERY = { look: 1000, quiet: 30_000, thorough: 10 * 60_000 };
/** Bytes of WAL: between checkpoints, which bounds both their length and a recovery's, and between looks at the tables. */
const WAL = { checkpoint: 32 * MiB, tables: MiB / 2 };

const POSITION = `select (pg_current_wal_insert_lsn() - '0/0')::float8 as written, (redo_lsn - '0/0')::float8 as saved
  from pg_control_checkpoint()`;
const PAGES = (relation: string): string => `(pg_relation_size(${relation}) / 8192)`;
const WEAR = `select c.oid::regclass::text as name, c.relkind = 'r' and c.relnamespace = 'public'::regnamespace as planned,
    ${PAGES('c.oid')}::float8 as pages, greatest(n_live_tup, 0)::float8 as rows, n_dead_tup::float8 as dead,
    n_ins_since_vacuum::float8 as inserted, case when last_analyze is not null then n_mod_since_analyze::float8 end as changed,
    (select coalesce(sum(${PAGES('i.oid')}), 0)::float8 from pg_index join pg_class i on i.oid = indexrelid
      join pg_am on pg_am.oid = i.relam where indrelid = c.oid and amname = 'gin') as "ginPages"
  from pg_stat_all_tables join pg_class c on c.oid = relid
  where c.relpersistence = 'p' and (schemaname = 'public' or n_dead_tup > 0 or n_ins_since_vacuum > 0)`;

/** Does what a Postgres server's checkpointer and autovacuum do, which PGlite lacks. Other queries go between its own. */
export class Upkeep {
  readonly #query: (sql: string) => Promise<{ rows: unknown[] }>;
  readonly #stopped = new AbortController();
  #usedAt = performance.now();
  #lookedAt = 0;
  #thoroughAt = performance.now();
  /** How much WAL there had been when the tables were last looked at. */
  #tended = 0;
  #wasQuiet = false;

  constructor(query: (sql: string) => Promise<{ rows: unknown[] }>) {
    this.#query = (sql) => (this.#stopped.signal.throwIfAborted(), query(sql));
    void this.#run();
  }

  /** Someone has used the database. */
  used(): void {
    this.#usedAt = performance.now();
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #run(): Promise<void> {
    while (!this.#stopped.signal.aborted) {
      await sleep(EVERY.look, undefined, { ref: false });
      // What fails here, as on a full disk, fails for callers too, and is tried again.
      await this.#round().catch(() => undefined);
    }
  }

  async #round(): Promise<void> {
    const now = performance.now();
    const [quiet, thorough] = [now - this.#usedAt > EVERY.quiet, now - this.#thoroughAt > EVERY.thorough];
    const occasion = thorough || (quiet && !this.#wasQuiet);
    const used = this.#usedAt > this.#lookedAt;
    [this.#wasQuiet, this.#lookedAt] = [quiet, now];
    if (thorough) this.#thoroughAt = now;
    if (!used && !occasion) return;

    const written = await this.#checkpointPast(WAL.checkpoint);
    if (!occasion && written - this.#tended < WAL.tables) return;
    this.#tended = written;
    // Counts are otherwise handed over up to a second late.
    await this.#query('select pg_stat_force_next_flush()');
    for (const wear of (await this.#query(WEAR)).rows as Wear[])
      for (const chore of choresFor(wear, { quiet, thorough })) {
        await this.#query(chore);
        await this.#checkpointPast(WAL.checkpoint);
      }
    if (thorough) await this.#checkpointPast(WAL.tables);
  }

  /** Gives how much WAL has been written in all. */
  async #checkpointPast(bytes: number): Promise<number> {
    const [{ written, saved }] = (await this.#query(POSITION)).rows as [{ written: number; saved: number }];
    if (written - saved > bytes) await this.#query('checkpoint');
    return written;
  }
}
