import { sql } from 'drizzle-orm';
import type { Relay } from '../relay.ts';
import { deliveries } from '../store/alerts-schema.ts';
import { recordings } from '../store/recording-schema.ts';
import { hosts, sessions } from '../store/schema.ts';
import { rowsOf } from '../store/store.ts';
import { promptly } from './health.ts';

/** Milliseconds that an answer is reused. The query reads a row for each recording. */
const KEPT = 60_000;

interface Figures {
  hosts: number;
  bytes: number;
  /** Bytes of recordings in the workspace that has most. */
  fullest: number;
  /** Seconds. */
  waited: number;
}

const QUERY = sql`select
  (select count(*) from ${hosts} where ${hosts.removedAt} is null)::float8 as hosts,
  pg_database_size(current_database())::float8 as bytes,
  (select coalesce(max(used), 0) from (
    select sum(${recordings.storedBytes}) as used from ${recordings}
    join ${sessions} on ${sessions.id} = ${recordings.id} group by ${sessions.workspaceId}
  ) as uses)::float8 as fullest,
  (select coalesce(extract(epoch from now() - min(${deliveries.createdAt})), 0) from ${deliveries}
    where ${deliveries.dueAt} is not null)::float8 as waited`;

/** What only the database knows, or null if it does not say in time. */
export function storedFigures({ db }: Relay): () => Promise<Figures | null> {
  let last: { at: number; rows: Promise<Figures[]> } | undefined;
  return async () => {
    if (!last || performance.now() - last.at > KEPT) last = { at: performance.now(), rows: rowsOf(db, QUERY) };
    return (await promptly(last.rows))?.[0] ?? null;
  };
}
