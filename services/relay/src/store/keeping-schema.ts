import { pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { whole } from './columns.ts';
import { sessions } from './schema.ts';

/** When recording was off, in Unix milliseconds. A host that was offline meanwhile learns it from these. */
export const lapses = pgTable(
  'lapses',
  {
    /** A workspace, or a session that has left the workspace where this happened. */
    subjectId: text('subject_id').notNull(),
    began: whole('began').notNull(),
    ended: whole('ended'),
  },
  (table) => [primaryKey({ columns: [table.subjectId, table.began] })],
);

/** Sessions whose recording was deleted or has expired, so that no host uploads it again. */
export const discarded = pgTable('discarded', {
  sessionId: text('session_id')
    .primaryKey()
    .references(() => sessions.id),
});
