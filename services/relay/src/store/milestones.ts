import { sql, type SQL } from 'drizzle-orm';

/** The audit rows that say what became of a recording as a whole. A query that has these very words gets their index. */
export const MILESTONE: SQL = sql`outcome = 'ok' and action in ('recording.start', 'recording.end', 'recording.erase', 'recording.delete', 'recording.expire')`;
