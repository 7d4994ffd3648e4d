import { sql } from 'drizzle-orm';
import { boolean, foreignKey, index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { bytea, whole } from './columns.ts';
import { chunks, recordings } from './recording-schema.ts';

/** The least and the most of its lines' cursors and times. */
const bounds = () => ({
  cursor: whole('cursor').notNull(),
  time: whole('time').notNull(),
  endCursor: whole('end_cursor').notNull(),
  endTime: whole('end_time').notNull(),
});

/**
 * About a megabyte of one recording's text. Postgres reads every row that a trigram index suggests, and a common word
 * suggests all. So a search asks about a few shelves at a time, from the newest.
 */
export const shelves = pgTable(
  'shelves',
  {
    id: text().primaryKey(),
    recordingId: text('recording_id')
      .notNull()
      .references(() => recordings.id, { onDelete: 'cascade' }),
    number: integer().notNull(),
    ...bounds(),
    characters: integer().notNull(),
  },
  (table) => [
    index('shelves_recording').on(table.recordingId, table.number),
    index('shelves_newest').on(table.endTime),
  ],
);

/** Some of a chunk's lines. */
export const passages = pgTable(
  'passages',
  {
    recordingId: text('recording_id').notNull(),
    seq: integer().notNull(),
    /** The number of its first line in the chunk. */
    line: integer().notNull(),
    /** Its lines were still on the screen. It goes when the next chunk comes. */
    showing: boolean().notNull(),
    shelf: text().notNull(),
    ...bounds(),
    /** In lower case, since Postgres's own folding depends on its locale. */
    body: text().notNull(),
    /** Deflated: each line's moment, and the capitals. */
    layout: bytea().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.recordingId, table.seq, table.line] }),
    foreignKey({
      name: 'passages_chunk',
      columns: [table.recordingId, table.seq],
      foreignColumns: [chunks.recordingId, chunks.seq],
    }).onDelete('cascade'),
    index('passages_showing')
      .on(table.recordingId)
      .where(sql`${table.showing}`),
    // Each query reads the whole list of pending entries, and one insert merges it, so it is kept short: in kB.
    index('passages_text')
      .using('gin', sql`(array[${table.shelf}])`, table.body.op('gin_trgm_ops'))
      .with({ gin_pending_list_limit: 512 }),
  ],
);
