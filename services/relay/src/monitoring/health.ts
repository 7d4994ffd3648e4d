import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import { Hono } from 'hono';
import type { Relay } from '../relay.ts';

/** Milliseconds. A database that is frozen or cut off refuses nothing: it is only silent. */
const PATIENCE = 2000;
const FRESH = { 'cache-control': 'no-store' };

export interface Readiness {
  ok: boolean;
  draining: boolean;
  database: boolean;
  /** Null without Redis. It has no part in `ok`: every node loses it at once, and each still serves its own hosts. */
  redis: boolean | null;
}

/** Null if the query fails or is slow. */
export function promptly<T>(query: Promise<T>): Promise<T | null> {
  return Promise.race([query.catch(() => null), sleep(PATIENCE, null, { ref: false })]);
}

/** Callers share the query that is under way, so that probes do not pile up behind a silent database. */
export function readinessOf(relay: Relay): () => Promise<Readiness> {
  let probe: Promise<unknown> | undefined;
  return async () => {
    probe ??= promptly(relay.db.execute(sql`select 1`)).finally(() => (probe = undefined));
    const database = (await probe) !== null;
    const { draining, cluster } = relay;
    return { ok: database && !draining, draining, database, redis: cluster.shared ? cluster.connected : null };
  };
}

export function healthRoutes(relay: Relay): Hono {
  const readiness = readinessOf(relay);
  return (
    new Hono()
      .get('/livez', (http) => http.json({ ok: true }, 200, FRESH))
      .get('/readyz', (http) => readiness().then((state) => http.json(state, state.ok ? 200 : 503, FRESH)))
      .get('/healthz', (http) =>
        relay.db.execute(sql`select 1`).then(
          () => http.json({ ok: true }),
          () => http.json({ ok: false }, 503),
        ),
      )
      // Otherwise a scraper would get the web app's page.
      .get('/metrics', (http) => http.text('Metrics are served only on PTYLINE_METRICS_PORT.\n', 404))
  );
}
