import { once } from 'node:events';
import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { PGlite } from '@electric-sql/pglite';
import { PtylineError, toPtylineError } from '@ptyline/protocol';
import { drizzle } from 'drizzle-orm/pglite';
import { Queues } from '../queues.ts';
import { Bulk } from './bulk.ts';
import { Locks } from './locks.ts';
import type { WorkerAnswer, WorkerRequest } from './pglite-worker.ts';
import { byTriggers, dropTriggers } from './snapshot.ts';
import type { Driver } from './store.ts';
import { Upkeep } from './upkeep.ts';

/** Bytes. Postgres makes its WAL files whole, at 16 MiB each, and a new database is about twice that. */
const LEAST_FREE = 32 * 1024 * 1024;

/** When Postgres panics, all that PGlite says is "Aborted()". */
function diagnose(directory: string, error: unknown): PtylineError {
  const { bavail, bsize } = statfsSync(dirname(directory));
  if (bavail * bsize < LEAST_FREE)
    return new PtylineError(
      'disk_full',
      `The disk that holds ${directory} is full. Free some space and start again; nothing stored is lost.`,
    );
  const { code, message } = toPtylineError(error);
  return new PtylineError(code, `Cannot use the database in ${directory}: ${message}`);
}

/** `crashed` is called if the database dies while in use. The caller must hold the directory's lock. */
export async function openPglite(
  directory: string,
  workerScript: URL,
  crashed: (error: unknown) => void,
): Promise<Driver> {
  const worker = new Worker(workerScript, { workerData: directory });
  await once(worker, 'message').catch((error: unknown) => {
    throw diagnose(directory, error);
  });
  worker.on('error', (error) => crashed(diagnose(directory, error)));

  const asked: { resolve(answer: WorkerAnswer): void; reject(error: unknown): void }[] = [];
  worker.on('message', (answer: WorkerAnswer) => asked.shift()?.resolve(answer));
  worker.on('error', (error) => asked.splice(0).forEach((each) => each.reject(error)));
  const ask = async (request: WorkerRequest): Promise<{ rows: unknown[] }> => {
    worker.postMessage(request);
    const answer = await new Promise<WorkerAnswer>((resolve, reject) => asked.push({ resolve, reject }));
    if ('error' in answer) throw Object.assign(new Error(answer.error.message), { code: answer.error.code });
    return answer;
  };
  const query = (
    sql: string,
    params: unknown[] = [],
    options?: { rowMode?: 'array' | 'object' },
  ): Promise<{ rows: unknown[] }> => ask({ sql, params, rowMode: options?.rowMode ?? 'object' });

  // There is one connection, so queries and whole transactions take turns.
  const turns = new Queues();
  const upkeep = new Upkeep((sql) => turns.run(() => query(sql)));
  const bulk = new Bulk();
  const forCaller = <T>(work: Promise<T>): Promise<T> => {
    bulk.asked();
    return work.finally(() => upkeep.used());
  };
  const client = {
    // The worker answers in order, so a lone query's turn ends once it is sent. A busy relay then never leaves it idle.
    query: (...args: Parameters<typeof query>) =>
      forCaller(new Promise((resolve) => void turns.run(() => Promise.resolve(resolve(query(...args)))))),
    transaction: <T>(work: (tx: { query: typeof query }) => Promise<T>) =>
      forCaller(
        turns.run(async () => {
          await query('begin');
          try {
            const result = await work({ query });
            await query('commit');
            return result;
          } catch (error) {
            await query('rollback');
            throw error;
          }
        }),
      ),
  };

  const db = drizzle({ client: client as unknown as PGlite });
  await dropTriggers(db);
  return {
    db,
    locks: new Locks(),
    inBulk: (transaction) => bulk.run(transaction),
    snapshot: (use) => byTriggers(db, use),
    checkpoint: (tx) => tx.execute('checkpoint'),
    async close() {
      upkeep.stop();
      await turns.run(() => ask('close'));
      await worker.terminate();
    },
  };
}
