import { PtylineError } from '@ptyline/protocol';
import { drizzle } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import { Lines } from './lines.ts';
import { Locks } from './locks.ts';
import { inTransaction } from './snapshot.ts';
import { queueChanges, type Aside, type Driver } from './store.ts';
import { CONNECTING, FROZEN, IMPATIENT, Tenancy } from './tenancy.ts';

/** `displaced` is called if another relay takes the database while this one is cut off from it. */
export async function openPostgres(url: string, displaced: (error: unknown) => void, shared: boolean): Promise<Driver> {
  if (!URL.canParse(url) || !/^postgres(ql)?:$/.test(new URL(url).protocol))
    throw new PtylineError('invalid_input', 'DATABASE_URL must look like postgres://user:password@host:5432/database.');
  const lines = new Lines();
  const pool = postgres(url, {
    ...CONNECTING,
    socket: lines.dial,
    // A node that froze in the middle of a change would otherwise hold up every other node's.
    ...(shared && { connection: { idle_in_transaction_session_timeout: FROZEN } }),
  });
  const side = shared ? postgres(url, { ...CONNECTING, ...IMPATIENT, max: 2, socket: lines.dial }) : undefined;
  const tenancy = new Tenancy(url, shared, () => lines.cut());
  if (!shared) tenancy.own(pool);

  async function close(): Promise<void> {
    await Promise.all([pool.end({ timeout: 5 }), side?.end({ timeout: 1 }), tenancy.close()]);
  }

  await tenancy.open(displaced).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  const db = drizzle(pool);
  if (shared) queueChanges(db, 2 * FROZEN);
  return {
    db,
    locks: new Locks(shared ? tenancy : undefined),
    aside: side && asideOn(side),
    inBulk: (transaction) => transaction(),
    snapshot: (use) => inTransaction(db, use),
    close,
  };
}

function asideOn(side: postgres.Sql): Aside {
  return {
    db: drizzle(side),
    async query({ text, values }) {
      const rows = await side.unsafe(text, values);
      return { rows, rowCount: rows.count };
    },
  };
}
