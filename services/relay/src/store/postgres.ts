import { setTimeout as sleep } from 'node:timers/promises';
import { PtylineError, toPtylineError } from '@ptyline/protocol';
import { drizzle } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import { inTransaction } from './snapshot.ts';
import { LOCKS, type Driver } from './store.ts';

const LOCK_NOT_AVAILABLE = '55P03';
/** How often the relay makes sure that it still has its lock, which Postgres drops with the connection. */
const LOCK_CHECK = 1000;

/** `displaced` is called if another relay takes the database while this one is cut off from it. */
export async function openPostgres(url: string, displaced: (error: unknown) => void): Promise<Driver> {
  const address = URL.canParse(url) ? new URL(url) : null;
  if (!address || !/^postgres(ql)?:$/.test(address.protocol)) {
    throw new PtylineError('invalid_input', 'DATABASE_URL must look like postgres://user:password@host:5432/database.');
  }
  const options = { onnotice: () => undefined, connect_timeout: 10, backoff: () => 0 };
  const pool = postgres(url, options);
  let [locked, closed] = [false, false];
  // A relay keeps rights and sessions in memory, so a second one on this database would miss revocations.
  const guard = postgres(url, { ...options, max: 1, max_lifetime: null, onclose: () => void (locked = false) });
  const where = `${address.host}${address.pathname}`;

  async function lock(): Promise<void> {
    try {
      await guard`set lock_timeout = '2s'`;
      await guard`select pg_advisory_lock(${LOCKS.relay})`;
      locked = true;
    } catch (error) {
      const { code } = error as { code?: string };
      if (code === LOCK_NOT_AVAILABLE)
        throw new PtylineError('conflict', `Another relay is already using the database ${where}. Stop it first.`);
      throw new PtylineError(
        'unreachable',
        `Cannot use the database ${where} from DATABASE_URL: ${toPtylineError(error).message || code}.`,
      );
    }
  }

  async function keepLocked(): Promise<void> {
    while (!closed) {
      if (!locked) await lock().catch((error: PtylineError) => error.code === 'conflict' && displaced(error));
      await sleep(LOCK_CHECK, undefined, { ref: false });
    }
  }

  async function close(): Promise<void> {
    closed = true;
    await Promise.all([pool.end({ timeout: 5 }), guard.end({ timeout: 1 })]);
  }

  await lock().catch(async (error: unknown) => {
    await close();
    throw error;
  });
  void keepLocked();
  const db = drizzle(pool);
  return { db, inBulk: (transaction) => transaction(), snapshot: (use) => inTransaction(db, use), close };
}
