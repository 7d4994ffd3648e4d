import { foreignKey, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { members } from './schema.ts';

/** How each member has arranged a workspace's terminals. It goes with the membership. */
export const layouts = pgTable(
  'layouts',
  {
    workspaceId: text('workspace_id').notNull(),
    userId: text('user_id').notNull(),
    /** A `Layout`, as JSON. */
    layout: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.userId] }),
    foreignKey({
      name: 'layouts_member',
      columns: [table.workspaceId, table.userId],
      foreignColumns: [members.workspaceId, members.userId],
    }).onDelete('cascade'),
  ],
);
