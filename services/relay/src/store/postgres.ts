import { PtylineError, toPtylineError } from '@ptyline/protocol';
import { drizzle } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import { LOCKS, type Driver } from './store.ts';

export async function openPostgres(url: string): Promise<Driver> {
  const address = URL.canParse(url) ? new URL(url) : null;
  if (!address || !/^postgres(ql)?:$/.test(address.protocol)) {
    throw new PtylineError('invalid_input', 'DATABASE_URL must look like postgres://user:password@host:5432/database.');
  }
  const options = { onnotice: () => undefined, connect_timeout: 10 };
  const pool = postgres(url, options);
  // A relay keeps rights and sessions in memory, so a second one on this database would miss revocations.
  const guard = postgres(url, { ...options, max: 1, max_lifetime: null });
  const close = async (): Promise<void> => void (await Promise.all([pool.end({ timeout: 5 }), guard.end({ timeout: 1 })]));
  const where = `${address.host}${address.pathname}`;
  try {
    await guard`set lock_timeout = '2s'`;
    await guard`select pg_advisory_lock(${LOCKS.relay})`;
  } catch (error) {
    await close();
    if ((error as { code?: string }).code === '55P03') throw new PtylineError('conflict', `Another relay is already using the database ${where}. Stop it first.`);
    throw new PtylineError('unreachable', `Cannot use the database ${where} from DATABASE_URL: ${toPtylineError(error).message || (error as { code?: string }).code}.`);
  }
  return { db: drizzle(pool), close };
}
