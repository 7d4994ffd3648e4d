import { pgTable, text } from 'drizzle-orm/pg-core';
import { time } from './columns.ts';
import { hosts } from './schema.ts';

/** One party's share of an erasure, until it is done. */
export const errands = pgTable('errands', {
  id: text().primaryKey(),
  /** Null for the relay's own. */
  hostId: text('host_id').references(() => hosts.id),
  /** JSON, encrypted, since it has the text. */
  sealedOrder: text('sealed_order').notNull(),
  createdAt: time('created_at').notNull().defaultNow(),
});
