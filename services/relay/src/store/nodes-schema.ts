import { bigserial, integer, pgTable, text } from 'drizzle-orm/pg-core';
import { time, whole } from './columns.ts';

/** What one node has told the others lately. A message holds ids alone. A lone relay writes none. */
export const bulletins = pgTable('bulletins', {
  /** In the order of their commits. */
  seq: bigserial({ mode: 'number' }).primaryKey(),
  node: text().notNull(),
  topic: text().notNull(),
  /** JSON. */
  message: text().notNull(),
  createdAt: time('created_at').notNull().defaultNow(),
});

/** The nodes' rate limits, in the columns and order that rate-limiter-flexible expects. A lone relay counts in memory. */
export const attempts = pgTable('attempts', {
  /** The limit's name, and a keyed digest of what is counted. */
  key: text().primaryKey(),
  points: integer().notNull(),
  /** Unix milliseconds. */
  expire: whole('expire'),
});

/** Programs that wait for a person to confirm their sign-in. */
export const pairings = pgTable('pairings', {
  secretHash: text('secret_hash').primaryKey(),
  /** Keyed, since a code is short enough to guess from a plain hash. */
  codeDigest: text('code_digest').notNull().unique(),
  label: text().notNull(),
  address: text().notNull(),
  createdAt: time('created_at').notNull(),
  status: text({ enum: ['waiting', 'approved', 'declined'] }).notNull(),
  /** The login that answered. */
  answeredBy: text('answered_by'),
});
