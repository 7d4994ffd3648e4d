import { sql } from 'drizzle-orm';
import { integer, pgTable, text, uniqueIndex } from 'drizzle-orm/pg-core';
import { hosts, workspaces } from './schema.ts';

export const sshProfiles = pgTable(
  'ssh_profiles',
  {
    id: text().primaryKey(),
    workspaceId: text('workspace_id')
      .notNull()
      .references(() => workspaces.id),
    hostId: text('host_id')
      .notNull()
      .references(() => hosts.id),
    name: text().notNull(),
    revision: integer().notNull().default(0),
    target: text().notNull(),
    user: text('user_name'),
    port: integer(),
    jump: text(),
    identity: text('identity_file'),
    secretKind: text('secret_kind', { enum: ['password', 'passphrase'] }),
    /** Sealed with the keyring. */
    secret: text(),
  },
  (table) => [uniqueIndex('ssh_profiles_name').on(table.workspaceId, sql`lower(${table.name})`)],
);
