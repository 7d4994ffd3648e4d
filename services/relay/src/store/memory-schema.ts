import type { Actor } from '@ptyline/protocol';
import { customType, index, pgTable, text } from 'drizzle-orm/pg-core';
import { time, whole } from './columns.ts';
import { workspaces } from './schema.ts';

/** Who did something and when. Like an audit row, it outlasts their account. */
export interface Stamp {
  by: Actor;
  at: string;
}

/** As text, which both drivers give alike. */
const json = <T>(name: string) =>
  customType<{ data: T; driverData: string }>({
    dataType: () => 'text',
    toDriver: (value) => JSON.stringify(value),
    fromDriver: (stored) => JSON.parse(stored) as T,
  })(name);

const workspaceId = () =>
  text('workspace_id')
    .notNull()
    .references(() => workspaces.id);

export const memoryInstructions = pgTable('memory_instructions', {
  workspaceId: workspaceId().primaryKey(),
  text: text().notNull(),
  version: whole('version').notNull(),
  edited: json<Stamp>('edited').notNull(),
});

export const memoryFacts = pgTable(
  'memory_facts',
  {
    id: text().primaryKey(),
    workspaceId: workspaceId(),
    text: text().notNull(),
    version: whole('version').notNull(),
    status: text({ enum: ['kept', 'proposed'] }).notNull(),
    addedBy: json<Actor>('added_by').notNull(),
    addedAt: time('added_at').notNull(),
    kept: json<Stamp>('kept'),
    edited: json<Stamp>('edited'),
  },
  (table) => [index('memory_facts_workspace').on(table.workspaceId)],
);
