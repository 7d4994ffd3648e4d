/** Runs PGlite, which would starve the relay's timers and sockets on the main thread. */
import { existsSync, fsyncSync, renameSync, rmSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite, types } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { Statements } from './pglite-statements.ts';

export type WorkerRequest = { sql: string; params: unknown[]; rowMode: 'array' | 'object' } | 'close';
export type WorkerAnswer = { rows: unknown[] } | { error: { message: string; code: string | undefined } };

interface NodeFs {
  NODEFS: { stream_ops: { fsync?: (stream: { nfd?: number }) => number } };
}

async function open(dataDir: string): Promise<PGlite> {
  if (!existsSync(dataDir)) {
    // It is made under another name, so that a first start that is interrupted leaves no half of a database.
    const fresh = `${dataDir}.new`;
    rmSync(fresh, { recursive: true, force: true });
    await (await PGlite.create(fresh)).close();
    renameSync(fresh, dataDir);
  }
  // As shipped it never syncs: -F turns that off, and its file system has no fsync.
  const startParams = [...PGlite.defaultStartParams.filter((flag) => flag !== '-F'), '-c', 'wal_sync_method=fsync'];
  // A fifth of the usual sample keeps ANALYZE short on a large table.
  startParams.push('-c', 'default_statistics_target=20');
  // A kept plan would outlive the table size that it was made for.
  startParams.push('-c', 'plan_cache_mode=force_custom_plan');
  const db = await PGlite.create(dataDir, { startParams, extensions: { pg_trgm } });
  (db.Module as unknown as NodeFs).NODEFS.stream_ops.fsync = ({ nfd }) => (nfd !== undefined && fsyncSync(nfd), 0);
  return db;
}

// Drizzle reads times from their text. PGlite's own hexadecimal goes a byte at a time.
const parsers = {
  [types.TIMESTAMPTZ]: (text: string) => text,
  // A copy, since a small Buffer would take its whole pool along to the main thread.
  [types.BYTEA]: (text: string) => new Uint8Array(Buffer.from(text.slice(2), 'hex')),
};
const serializers = { [types.BYTEA]: (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString('hex')}` };
const db = await open(workerData as string);
const statements = new Statements(db);

async function answer(request: WorkerRequest): Promise<WorkerAnswer> {
  try {
    if (request === 'close') return (await db.close(), { rows: [] });
    return {
      rows: await statements.rows(request.sql, request.params, { rowMode: request.rowMode, parsers, serializers }),
    };
  } catch (error) {
    const { name, message, code, severity } = error as {
      name: string;
      message: string;
      code?: string;
      severity?: string;
    };
    // After these it answers nothing more. Ending the worker ends the relay, and the next start recovers from the WAL.
    if (severity === 'PANIC' || severity === 'FATAL' || name === 'RuntimeError' || name === 'ExitStatus') throw error;
    return { error: { message, code } };
  }
}

let last = Promise.resolve();
parentPort?.on('message', (request: WorkerRequest) => {
  last = last.then(async () => parentPort?.postMessage(await answer(request)));
});
parentPort?.postMessage({ rows: [] });
