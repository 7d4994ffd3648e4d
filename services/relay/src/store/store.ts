import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PtylineError } from '@ptyline/protocol';
import { sql, type SQL } from 'drizzle-orm';
import { pgTable, text, type AnyPgColumn, type PgDatabase, type PgQueryResultHKT } from 'drizzle-orm/pg-core';
import type { Locks } from './locks.ts';
import type { Snapshot } from './snapshot.ts';

/** A database or a transaction, on either driver. */
export type Db = PgDatabase<PgQueryResultHKT>;

/** Connections for short statements, which wait for no transaction and fail when the server is silent. */
export interface Aside {
  db: Db;
  /** As node-postgres has it. */
  query(statement: { text: string; values: (string | number)[] }): Promise<{ rows: unknown[]; rowCount: number }>;
}

export interface Driver {
  db: Db;
  locks: Locks;
  /** Only where several nodes share the database. */
  aside?: Aside | undefined;
  /** For one of a run of long transactions, so that calls come first. */
  inBulk<T>(transaction: () => Promise<T>): Promise<T>;
  snapshot<T>(use: (snapshot: Snapshot) => Promise<T>): Promise<T>;
  /** Where a long transaction has to trim the WAL itself. */
  checkpoint?: (tx: Db) => Promise<unknown>;
  close(): Promise<void>;
}

/** Advisory lock numbers. */
export const LOCKS = { changes: 0x70_74_79_01, relay: 0x70_74_79_02, bulletins: 0x70_74_79_03 } as const;

const migrations = pgTable('migrations', { name: text().primaryKey() });

/** The latest change on each database that nodes share. */
const queues = new WeakMap<Db, { last: Promise<unknown>; patience: number }>();

/**
 * Has changes wait for each other in this process, for `patience` milliseconds at most, and not at the server. There, each
 * one that a frozen node had waiting would get the lock in turn, and keep it until the server gave up on it.
 */
export function queueChanges(db: Db, patience: number): void {
  queues.set(db, { last: Promise.resolve(), patience });
}

/**
 * Runs `work` in a transaction, under the one lock that orders every change and so the audit chain. PGlite has a single
 * connection: `work` must use `tx` alone, and do nothing slow.
 */
export function change<T>(db: Db, work: (tx: Db) => Promise<T>): Promise<T> {
  const run = (): Promise<T> =>
    db.transaction(async (tx) => {
      await tx.execute(sql`select pg_advisory_xact_lock(${sql.raw(String(LOCKS.changes))})`);
      return work(tx);
    });
  const queue = queues.get(db);
  if (!queue) return run();
  const result = Promise.race([queue.last, sleep(queue.patience, undefined, { ref: false })]).then(run);
  queue.last = result.catch(() => undefined);
  return result;
}

/** The rows of a raw query, which the two drivers wrap differently. */
export async function rowsOf<Row>(db: Db, query: SQL): Promise<Row[]> {
  const result = (await db.execute(query)) as Row[] | { rows: Row[] };
  return Array.isArray(result) ? result : result.rows;
}

export function migrationsIn(directory: string): string[] {
  return readdirSync(directory)
    .filter((name) => name.endsWith('.sql'))
    .sort();
}

/** Applies the SQL files that the database has not seen, in order, all or none. */
export function migrate(db: Db, directory: string): Promise<void> {
  return change(db, (tx) => applyMigrations(tx, directory));
}

export async function applyMigrations(tx: Db, directory: string, files = migrationsIn(directory)): Promise<void> {
  await tx.execute(sql`create table if not exists migrations (name text primary key)`);
  const applied = (await tx.select().from(migrations)).map(({ name }) => name);
  const unknown = applied.find((name) => !files.includes(name));
  if (unknown)
    throw new PtylineError(
      'unsupported_version',
      `The database is from a newer ptyline (it has migration ${unknown}). Upgrade ptyline.`,
    );
  for (const name of files.filter((file) => !applied.includes(file))) {
    for (const statement of readFileSync(join(directory, name), 'utf8').split('--> statement-breakpoint'))
      await tx.execute(sql.raw(statement));
    await tx.insert(migrations).values({ name });
  }
}

/** Matches a row by its id, or by its name in any case. */
export function byRef(table: { id: AnyPgColumn; name: AnyPgColumn }, ref: string): SQL {
  return sql`(${table.id} = ${ref} or lower(${table.name}) = lower(${ref}))`;
}
