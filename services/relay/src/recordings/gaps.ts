import type { Entry } from '@ptyline/recording';
import { and, asc, eq, gt, isNotNull } from 'drizzle-orm';
import { chunks } from '../store/recording-schema.ts';
import type { Db } from '../store/store.ts';

export type GapEntry = Entry & { type: 'gap' };

/** A recording's gaps that end after a cursor. One that was uploaded in parts, as it went on, is whole. */
export async function gapsOf(db: Db, recordingId: string, from: number): Promise<GapEntry[]> {
  const rows = await db
    .select({ gaps: chunks.gaps })
    .from(chunks)
    .where(and(eq(chunks.recordingId, recordingId), isNotNull(chunks.gaps), gt(chunks.endCursor, from)))
    .orderBy(asc(chunks.seq));
  const gaps: GapEntry[] = [];
  for (const gap of rows.flatMap((row) => JSON.parse(row.gaps ?? '[]') as GapEntry[])) {
    const last = gaps.at(-1);
    if (last?.to.cursor === gap.cursor && last.cause === gap.cause) last.to = gap.to;
    else gaps.push(gap);
  }
  return gaps.filter(({ to }) => to.cursor > from);
}
