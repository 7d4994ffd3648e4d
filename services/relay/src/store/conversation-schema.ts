import { sql } from 'drizzle-orm';
import { boolean, index, integer, pgTable, primaryKey, text, uniqueIndex } from 'drizzle-orm/pg-core';
import { time, whole } from './columns.ts';
import { sessions, users, workspaces } from './schema.ts';

const userIn = () => ({
  ownerId: text('owner_id')
    .notNull()
    .references(() => users.id),
  workspaceId: text('workspace_id')
    .notNull()
    .references(() => workspaces.id),
});

/** Where a user's assistant has had its first policy. There, having none means that it was taken out. */
export const assistantPlaces = pgTable('assistant_places', userIn(), (table) => [
  primaryKey({ columns: [table.ownerId, table.workspaceId] }),
]);

/** In these tables, each `sealed` column is encrypted JSON. */
export const conversations = pgTable(
  'conversations',
  {
    id: text().primaryKey(),
    ...userIn(),
    sessionId: text('session_id').references(() => sessions.id),
    /** The sessions whose text it may hold: its own, and those that its tools have read. */
    sources: text().array().notNull(),
    sealedTitle: text('sealed_title').notNull(),
    /** Null while the title is the start of the first question. */
    namedBy: text('named_by', { enum: ['model', 'owner'] }),
    shared: boolean().notNull(),
    origin: text({ enum: ['chat', 'terminal'] }).notNull(),
    mode: text({ enum: ['answer', 'act'] }).notNull(),
    model: text(),
    createdAt: time('created_at').notNull(),
    updatedAt: time('updated_at').notNull(),
  },
  (table) => [
    index('conversations_owner').on(table.ownerId, table.updatedAt),
    index('conversations_workspace').on(table.workspaceId, table.updatedAt),
    index('conversations_sources').using('gin', table.sources),
  ],
);

export const turns = pgTable(
  'turns',
  {
    id: text().primaryKey(),
    conversationId: text('conversation_id')
      .notNull()
      .references(() => conversations.id, { onDelete: 'cascade' }),
    position: integer().notNull(),
    status: text({ enum: ['answering', 'done', 'stopped', 'failed', 'interrupted'] }).notNull(),
    /** The relay process that answers it, or did. */
    node: text().notNull(),
    /** Its question, attachment label, error and suggestion. */
    sealedWords: text('sealed_words').notNull(),
    /** Kept for a retry, for as long as what was sent is. */
    sealedAttachment: text('sealed_attachment'),
    /** The output offset of the command that it asks about. */
    command: whole('command'),
    model: text().notNull(),
    inputTokens: whole('input_tokens'),
    outputTokens: whole('output_tokens'),
    askedAt: time('asked_at').notNull(),
    endedAt: time('ended_at'),
  },
  (table) => [
    uniqueIndex('turns_position').on(table.conversationId, table.position),
    uniqueIndex('turns_answering')
      .on(table.conversationId)
      .where(sql`${table.status} = 'answering'`),
  ],
);

const inTurn = () => ({
  turnId: text('turn_id')
    .notNull()
    .references(() => turns.id, { onDelete: 'cascade' }),
  position: integer().notNull(),
  sealed: text().notNull(),
});

export const turnParts = pgTable('turn_parts', inTurn(), (table) => [
  primaryKey({ columns: [table.turnId, table.position] }),
]);

/** The body of each request to the provider. */
export const sentRequests = pgTable(
  'sent_requests',
  { ...inTurn(), at: time('at').notNull(), provider: text().notNull(), model: text().notNull() },
  (table) => [primaryKey({ columns: [table.turnId, table.position] })],
);
