import { isNotNull, sql } from 'drizzle-orm';
import { boolean, index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { bytea, time, whole } from './columns.ts';
import { sessions } from './schema.ts';

/** From one moment to another. Times are Unix milliseconds. */
const span = () => ({
  cursor: whole('cursor').notNull(),
  offset: whole('offset').notNull(),
  time: whole('time').notNull(),
  endCursor: whole('end_cursor').notNull(),
  endOffset: whole('end_offset').notNull(),
  endTime: whole('end_time').notNull(),
});

export const recordings = pgTable(
  'recordings',
  {
    id: text()
      .primaryKey()
      .references(() => sessions.id),
    ...span(),
    /** Nothing more will be added. */
    complete: boolean().notNull().default(false),
    exitCode: integer('exit_code'),
    signal: text(),
    chunks: integer().notNull().default(0),
    storedBytes: whole('stored_bytes').notNull().default(0),
    /** Counts erasures. A host that made chunks under an earlier one has to make them again. */
    generation: integer().notNull().default(0),
    /** The exclusive or of its chunks' `mac`s, and a keyed digest of that and of this row. */
    sum: bytea().notNull(),
    seal: bytea().notNull(),
  },
  (table) => [index('recordings_time').on(table.time)],
);

export const chunks = pgTable(
  'chunks',
  {
    recordingId: text('recording_id')
      .notNull()
      .references(() => recordings.id, { onDelete: 'cascade' }),
    seq: integer().notNull(),
    open: boolean().notNull(),
    ...span(),
    cols: integer().notNull(),
    rows: integer().notNull(),
    keyframe: bytea(),
    data: bytea().notNull(),
    /** JSON of its gap entries, if it has any, so that a timeline inflates nothing. */
    gaps: text(),
    /** With its share of the search index. */
    storedBytes: integer('stored_bytes').notNull(),
    mac: bytea().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.recordingId, table.seq] }),
    index('chunks_end').on(table.recordingId, table.endCursor),
    index('chunks_keyframes').on(table.recordingId, table.seq).where(isNotNull(table.keyframe)),
    index('chunks_gaps').on(table.recordingId, table.seq).where(isNotNull(table.gaps)),
  ],
);

/** What the audit rows `command.start` and `command.end` say, joined, for listing and searching. */
export const commands = pgTable(
  'commands',
  {
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id),
    cursor: whole('cursor').notNull(),
    offset: whole('offset').notNull(),
    startedAt: time('started_at').notNull(),
    command: text().notNull(),
    cwd: text().notNull(),
    withheld: boolean().notNull().default(false),
    actorId: text('actor_id').notNull(),
    actorName: text('actor_name').notNull(),
    actorKind: text('actor_kind').notNull(),
    runId: text('run_id'),
    /** The assistant that suggested it, and whether it was changed before it ran. */
    suggesterId: text('suggester_id'),
    suggesterName: text('suggester_name'),
    edited: boolean(),
    endCursor: whole('end_cursor'),
    endOffset: whole('end_offset'),
    endedAt: time('ended_at'),
    exitCode: integer('exit_code'),
    /** The ids of those two audit rows. What happened within it lies between them. Null for an imported marker. */
    startRow: whole('start_row'),
    endRow: whole('end_row'),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.cursor] }),
    index('commands_session').on(table.sessionId, table.startedAt, table.cursor),
    index('commands_start_row').on(table.startRow),
    index('commands_started').on(table.startedAt),
    index('commands_actor').on(sql`lower(${table.actorName})`, table.startedAt),
    index('commands_text').using('gin', table.command.op('gin_trgm_ops')),
  ],
);
