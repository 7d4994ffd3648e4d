import { unpackText, type Made, type RenderedLine } from '@ptyline/recording/making';
import { and, desc, eq, gt, lt, sql } from 'drizzle-orm';
import { chunks } from '../../store/recording-schema.ts';
import { passages, shelves } from '../../store/search-schema.ts';
import type { Db } from '../../store/store.ts';
import { divide, writePassage } from './passage.ts';

export const SHELF_CHARACTERS = 1024 * 1024;
/** Postgres cannot say what one row takes in an index. These are measured: bytes for a row, and for a byte of compressed text. */
const INDEX_SHARE = { row: 200, byte: 0.5 };

type Bounds = Pick<typeof shelves.$inferSelect, 'cursor' | 'time' | 'endCursor' | 'endTime'>;

/** Puts a chunk's text into the index, and gives the bytes that it takes. Deleting the chunk's row deletes the text. */
export async function indexChunk(tx: Db, recordingId: string, chunk: Made): Promise<number> {
  const { seq } = chunk;
  const text = unpackText(chunk.text);
  const own = eq(passages.recordingId, recordingId);
  await tx.delete(passages).where(and(own, sql`${passages.showing}`, lt(passages.seq, seq)));
  const groups = divide(text.lines).map((lines) => ({ lines, showing: false }));
  if (text.showing.length > 0 && (await isLast(tx, recordingId, seq)))
    groups.push(...divide(text.showing).map((lines) => ({ lines, showing: true })));
  if (groups.length === 0) return 0;

  let count = 0;
  const rows = groups.map(({ lines: given, showing }) => {
    const lines = given.map((line) => within(chunk, line));
    const line = (count += lines.length) - lines.length;
    const spans = lines.map(({ moment: { cursor, time } }) => ({ cursor, time, endCursor: cursor, endTime: time }));
    return { recordingId, seq, line, showing, ...spans.reduce(widen), ...writePassage(lines) };
  });
  const characters = rows.reduce((sum, { showing, body }) => sum + (showing ? 0 : body.length), 0);
  const shelf = await shelve(tx, recordingId, rows.reduce<Bounds>(widen, rows[0] as Bounds), characters);
  await tx.insert(passages).values(rows.map((row) => ({ ...row, shelf })));
  if (characters === 0) return 0;

  const stored = await tx
    .select({ bytes: sql<number>`pg_column_size(${passages.body})`, layout: sql<number>`length(${passages.layout})` })
    .from(passages)
    .where(and(own, eq(passages.seq, seq), sql`not ${passages.showing}`));
  const total = stored.reduce((sum, { bytes, layout }) => sum + bytes * (1 + INDEX_SHARE.byte) + layout, 0);
  return Math.round(total + stored.length * INDEX_SHARE.row);
}

/** An erasure replaces chunks in the middle. */
async function isLast(tx: Db, recordingId: string, seq: number): Promise<boolean> {
  const later = and(eq(chunks.recordingId, recordingId), gt(chunks.seq, seq));
  return (await tx.select({ seq: chunks.seq }).from(chunks).where(later).limit(1)).length === 0;
}

/** A line may have been drawn in an earlier chunk, but a host cannot place it outside the recording. */
function within({ endCursor, endOffset, endTime }: Made, line: RenderedLine): RenderedLine {
  const upTo = (most: number, value: number): number => Math.max(0, Math.min(most, value));
  const { cursor, offset, time } = line.moment;
  return {
    ...line,
    moment: { cursor: upTo(endCursor, cursor), offset: upTo(endOffset, offset), time: upTo(endTime, time) },
  };
}

function widen(a: Bounds, b: Bounds): Bounds {
  return {
    cursor: Math.min(a.cursor, b.cursor),
    time: Math.min(a.time, b.time),
    endCursor: Math.max(a.endCursor, b.endCursor),
    endTime: Math.max(a.endTime, b.endTime),
  };
}

/** Makes room on a recording's last shelf or a new one, and gives its id. */
async function shelve(tx: Db, recordingId: string, bounds: Bounds, characters: number): Promise<string> {
  const [last] = await tx
    .select()
    .from(shelves)
    .where(eq(shelves.recordingId, recordingId))
    .orderBy(desc(shelves.number))
    .limit(1);
  if (last && last.characters < SHELF_CHARACTERS) {
    const grown = { ...widen(last, bounds), characters: last.characters + characters };
    await tx.update(shelves).set(grown).where(eq(shelves.id, last.id));
    return last.id;
  }
  const number = (last?.number ?? 0) + 1;
  const id = `${recordingId}/${number}`;
  await tx.insert(shelves).values({ id, recordingId, number, ...bounds, characters });
  return id;
}
