import { boolean, index, integer, pgTable, text } from 'drizzle-orm/pg-core';
import { time } from './columns.ts';
import { credentials, hosts, users, workspaces } from './schema.ts';

/** Devices that get Web Push, and webhooks. */
export const destinations = pgTable(
  'destinations',
  {
    id: text().primaryKey(),
    type: text({ enum: ['push', 'json', 'slack'] }).notNull(),
    userId: text('user_id')
      .notNull()
      .references(() => users.id),
    /** A device's login, with which it ends. */
    credentialId: text('credential_id')
      .unique()
      .references(() => credentials.id, { onDelete: 'cascade' }),
    /** A keyed digest of a device's endpoint, so that a browser is subscribed for one person at a time. */
    endpointDigest: text('endpoint_digest').unique(),
    /** For a webhook that gets everything in a workspace. */
    workspaceId: text('workspace_id').references(() => workspaces.id, { onDelete: 'cascade' }),
    /** Its URL with its keys or secret, as encrypted JSON. */
    sealed: text().notNull(),
    kinds: text().array().notNull(),
    terminalText: boolean('terminal_text').notNull(),
    longCommandMs: integer('long_command_ms').notNull(),
    createdAt: time('created_at').notNull().defaultNow(),
    lastAt: time('last_at'),
    lastOk: boolean('last_ok'),
    lastText: text('last_text'),
  },
  (table) => [index('destinations_user').on(table.userId)],
);

/** The queue. A row that is done stays for a while without its content, so that repeats can be counted. */
export const deliveries = pgTable(
  'deliveries',
  {
    id: text().primaryKey(),
    destinationId: text('destination_id')
      .notNull()
      .references(() => destinations.id, { onDelete: 'cascade' }),
    kind: text().notNull(),
    topic: text().notNull(),
    /** The notice, as encrypted JSON. This and `dueAt` are null once it is done. */
    sealed: text(),
    /** When to try next. Whoever starts an attempt first moves it on, which is the claim. */
    dueAt: time('due_at'),
    attempts: integer().notNull().default(0),
    createdAt: time('created_at').notNull(),
  },
  (table) => [
    index('deliveries_destination').on(table.destinationId, table.createdAt),
    index('deliveries_due').on(table.dueAt),
  ],
);

/** Private addresses that a relay admin has opened to notifications. */
export const allowedNetworks = pgTable('allowed_networks', { network: text().primaryKey() });

/** Hosts that have been online, and whose absence nobody has been told of since. */
export const expectedHosts = pgTable('expected_hosts', {
  hostId: text('host_id')
    .primaryKey()
    .references(() => hosts.id),
});
