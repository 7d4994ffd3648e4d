import { asc, eq, getTableColumns, lt, sql } from 'drizzle-orm';
import type { Keyring } from '../keyring.ts';
import { macOfDigested } from '../recordings/seals.ts';
import { chunks } from '../store/recording-schema.ts';
import { sessions } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import type { Findings, Step } from './findings.ts';

/** One query checks so many chunks, or fewer if they have so many bytes. */
const PAGE = { chunks: 200, bytes: 2 * 1024 * 1024 };

/** Checks each chunk against its own keyed digest, so it does not matter what is written meanwhile. Gives their number. */
export async function verifyChunks(db: Db, keyring: Keyring, findings: Findings, step: Step): Promise<number> {
  let done = 0;
  for (let page = await pageAfter(db); page.length > 0; page = await pageAfter(db, page.at(-1))) {
    for (const { recordingId, name, mac, ...chunk } of page) {
      if (mac.equals(macOfDigested(keyring, recordingId, chunk))) continue;
      const message = `In the recording of ${name} (${recordingId}), chunk ${chunk.seq} was changed, or belongs somewhere else.`;
      findings.add('chunk', message, { recording: recordingId, chunk: chunk.seq });
    }
    step((done += page.length));
  }
  return done;
}

/** The database digests the contents, which is quicker than handing them over. */
function pageAfter(db: Db, last?: { recordingId: string; seq: number }) {
  const bytes = sql`octet_length(${chunks.data}) + coalesce(octet_length(${chunks.keyframe}), 0)`;
  const order = sql`${chunks.recordingId}, ${chunks.seq}`;
  const next = db
    .select({
      ...getTableColumns(chunks),
      before: sql<number>`sum(${bytes}) over (order by ${order} rows unbounded preceding) - (${bytes})`.as('before'),
    })
    .from(chunks)
    .where(last && sql`(${order}) > (${last.recordingId}, ${last.seq})`)
    .orderBy(order)
    .limit(PAGE.chunks)
    .as('next');
  const { recordingId, seq, open, cursor, offset, time, endCursor, endOffset, endTime, cols, rows, gaps, mac } = next;
  return db
    .select({
      ...{ recordingId, seq, open, cursor, offset, time, endCursor, endOffset, endTime, cols, rows, gaps, mac },
      keyframe: sql<string | null>`encode(sha256(${next.keyframe}), 'hex')`,
      data: sql<string>`encode(sha256(${next.data}), 'hex')`,
      name: sessions.name,
    })
    .from(next)
    .leftJoin(sessions, eq(sessions.id, recordingId))
    .where(lt(next.before, PAGE.bytes))
    .orderBy(asc(recordingId), asc(seq));
}
