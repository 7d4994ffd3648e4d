import { momentAfter, slice, type Entry, type Moment, type Target } from '@ptyline/recording';
import { entriesOf, keyframeOf, pack, type Chunk } from '@ptyline/recording/making';
import { and, asc, desc, eq, gt, gte, isNotNull, lte, or, sql, type SQL } from 'drizzle-orm';
import { chunks } from '../store/recording-schema.ts';
import type { Db } from '../store/store.ts';
import { screenAt } from './screens.ts';

/** One read forwards gives chunks up to about this many stored bytes, and at least one. */
const PAGE = { bytes: 512 * 1024, chunks: 200 };

const COLUMNS = {
  ...{ seq: chunks.seq, open: chunks.open, cols: chunks.cols, rows: chunks.rows, data: chunks.data },
  ...{ cursor: chunks.cursor, offset: chunks.offset, time: chunks.time },
  ...{ endCursor: chunks.endCursor, endOffset: chunks.endOffset, endTime: chunks.endTime },
};

/** A recording as one reader may have it. Nothing that it gives is from below their floor. */
export class Reading {
  readonly #db: Db;
  readonly #own: SQL;
  readonly #floor: Moment;

  /** The relay reads for itself with no floor. */
  constructor(db: Db, recordingId: string, floor: Moment = { cursor: 0, offset: 0, time: 0 }) {
    this.#db = db;
    this.#own = eq(chunks.recordingId, recordingId);
    this.#floor = floor;
  }

  /** From the last keyframe that is not past the target, to the chunk that has the target. */
  async upTo(target: Target): Promise<Chunk[]> {
    const floor = this.#floor.cursor;
    const reached = or(
      'time' in target ? lte(chunks.time, target.time) : lte(chunks.cursor, target.cursor),
      lte(chunks.cursor, floor),
      eq(chunks.seq, 0),
    );
    const [key] = await this.#db
      .select({ seq: chunks.seq })
      .from(chunks)
      .where(and(this.#own, isNotNull(chunks.keyframe), reached))
      .orderBy(desc(chunks.seq))
      .limit(1);
    if (!key) return [];
    const stretch = await this.#db
      .select({ ...COLUMNS, keyframe: chunks.keyframe })
      .from(chunks)
      .where(and(this.#own, gte(chunks.seq, key.seq), reached))
      .orderBy(asc(chunks.seq));
    return floor === 0 ? stretch : fromFloor(stretch, floor);
  }

  /** The next chunks that end after a cursor, without keyframes. */
  async after(cursor: number): Promise<Chunk[]> {
    const floor = this.#floor.cursor;
    const later = and(this.#own, gt(chunks.endCursor, Math.max(cursor, floor)));
    const sizes = await this.#db
      .select({ endCursor: chunks.endCursor, bytes: sql<number>`octet_length(${chunks.data})` })
      .from(chunks)
      .where(later)
      .orderBy(asc(chunks.endCursor))
      .limit(PAGE.chunks);
    let bytes = 0;
    const last = sizes.find((size) => (bytes += size.bytes) >= PAGE.bytes) ?? sizes.at(-1);
    if (!last) return [];
    const page = await this.#db
      .select(COLUMNS)
      .from(chunks)
      .where(and(later, lte(chunks.cursor, last.endCursor - 1)))
      .orderBy(asc(chunks.endCursor))
      .limit(sizes.indexOf(last) + 1);
    return page.map((chunk) => cutAt({ ...chunk, keyframe: null }, floor));
  }

  /** The start of the chunk that has an output offset. */
  async chunkAt(offset: number): Promise<Pick<Chunk, 'cursor' | 'cols' | 'rows'> | undefined> {
    const [chunk] = await this.#db
      .select({ cursor: chunks.cursor, cols: chunks.cols, rows: chunks.rows })
      .from(chunks)
      .where(and(this.#own, gt(chunks.endOffset, offset)))
      .orderBy(asc(chunks.seq))
      .limit(1);
    return chunk;
  }

  /** The whole of it up to a cursor, in stretches that each start with a keyframe. */
  async *stretches(to: number): AsyncGenerator<Chunk[]> {
    const keys = await this.#db
      .select({ cursor: chunks.cursor })
      .from(chunks)
      .where(and(this.#own, isNotNull(chunks.keyframe), gt(chunks.seq, 0), gt(chunks.cursor, this.#floor.cursor)))
      .orderBy(asc(chunks.seq));
    for (const end of [...keys.map(({ cursor }) => cursor).filter((cursor) => cursor < to), to])
      yield await this.upTo({ cursor: end - 1 });
  }

  /** Every entry between two cursors, a chunk's at a time. Memory stays flat, and the database is free between reads. */
  async *entries(from = 0, to = Infinity): AsyncGenerator<Entry[]> {
    for (let cursor = Math.max(from, this.#floor.cursor); cursor < to;) {
      const page = await this.after(cursor);
      if (page.length === 0) return;
      for (const chunk of page) {
        if (chunk.cursor >= to) return;
        yield between(entriesOf(chunk), cursor, to);
        cursor = chunk.endCursor;
      }
    }
  }
}

function between(entries: Entry[], from: number, to = Infinity): Entry[] {
  return entries
    .filter((entry) => momentAfter(entry).cursor > from && entry.cursor < to)
    .map((entry) => slice(entry, from, to));
}

function cutAt(chunk: Chunk, cursor: number): Chunk {
  if (chunk.cursor >= cursor) return chunk;
  const entries = entriesOf(chunk);
  const size = entries.filter((entry) => 'cols' in entry).findLast((entry) => entry.cursor < cursor) ?? chunk;
  return pack({ ...chunk, cols: size.cols, rows: size.rows, keyframe: null }, between(entries, cursor));
}

/** A stored keyframe has scrollback and a hidden screen, which may be from below the floor. This has only what shows. */
async function fromFloor(stretch: Chunk[], floor: number): Promise<Chunk[]> {
  const [key] = stretch;
  const [first, ...rest] = stretch.filter(({ endCursor }) => endCursor > floor);
  if (!key || !first) return [];
  const before = stretch.filter(({ cursor }) => cursor < floor).flatMap((chunk) => between(entriesOf(chunk), 0, floor));
  const screen = await screenAt(keyframeOf(key), before);
  const start = { ...first, ...screen.size, keyframe: screen.keyframe('screen') };
  return [pack(start, between(entriesOf(first), floor)), ...rest.map((chunk) => ({ ...chunk, keyframe: null }))];
}
