import { boolean, date, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { whole } from './columns.ts';
import { users, workspaces } from './schema.ts';

/** At most one row: the provider that a relay admin has set. */
export const modelProvider = pgTable('model_provider', {
  only: boolean('only_row').primaryKey().default(true),
  provider: text({ enum: ['anthropic', 'openai', 'ollama', 'openai-compatible'] }).notNull(),
  url: text().notNull(),
  model: text(),
  context: integer().notNull(),
  sealedKey: text('sealed_key'),
});

/** Workspaces that have turned the assistant off. */
export const assistantOff = pgTable('assistant_off', {
  workspaceId: text('workspace_id')
    .primaryKey()
    .references(() => workspaces.id, { onDelete: 'cascade' }),
});

export const tokenUse = pgTable(
  'token_use',
  {
    userId: text('user_id')
      .notNull()
      .references(() => users.id),
    /** In UTC. */
    day: date().notNull(),
    model: text().notNull(),
    requests: whole('requests').notNull(),
    input: whole('input').notNull(),
    output: whole('output').notNull(),
    uncounted: whole('uncounted').notNull(),
  },
  (table) => [primaryKey({ columns: [table.userId, table.day, table.model] })],
);
