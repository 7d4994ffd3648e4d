import { pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { bytea, time, whole } from './columns.ts';
import { workspaces } from './schema.ts';

const workspaceId = () =>
  text('workspace_id')
    .notNull()
    .references(() => workspaces.id);

/** A workspace's notes are its Yjs updates, in order. A compacted row takes the place of all before it. */
export const noteUpdates = pgTable(
  'note_updates',
  {
    workspaceId: workspaceId(),
    version: whole('version').notNull(),
    data: bytea().notNull(),
    createdAt: time('created_at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.version] })],
);

/** Each person's editing that the audit log does not have yet, in characters. */
export const noteStretches = pgTable(
  'note_stretches',
  {
    workspaceId: workspaceId(),
    userId: text('user_id').notNull(),
    since: time('since').notNull(),
    until: time('until').notNull(),
    added: whole('added').notNull(),
    removed: whole('removed').notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.userId] })],
);
