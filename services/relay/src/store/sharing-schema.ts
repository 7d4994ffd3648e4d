import { boolean, index, pgTable, text } from 'drizzle-orm/pg-core';
import { time, whole } from './columns.ts';
import { credentials, sessions, users } from './schema.ts';

const credential = () => text('credential_id').references(() => credentials.id, { onDelete: 'cascade' });

/** Links to a session, by the hash of their secret. */
export const invites = pgTable(
  'invites',
  {
    id: text().primaryKey(),
    hash: text().notNull().unique(),
    sessionId: text('session_id')
      .notNull()
      .references(() => sessions.id, { onDelete: 'cascade' }),
    issuerId: text('issuer_id')
      .notNull()
      .references(() => users.id),
    /** The token that made it. Null where a login did. */
    credentialId: credential(),
    control: boolean().notNull(),
    history: boolean().notNull(),
    attended: boolean().notNull(),
    floorCursor: whole('floor_cursor').notNull(),
    floorOffset: whole('floor_offset').notNull(),
    createdAt: time('created_at').notNull(),
    expiresAt: time('expires_at').notNull(),
    /** Why it no longer works. Null while it does. */
    ending: text({ enum: ['revoked', 'left', 'expired', 'stopped', 'issuer'] }),
  },
  (table) => [index('invites_session').on(table.sessionId)],
);

/** Whoever has come by a link. A guest's JWT names this row. */
export const guests = pgTable(
  'guests',
  {
    id: text().primaryKey(),
    inviteId: text('invite_id')
      .notNull()
      .references(() => invites.id, { onDelete: 'cascade' }),
    name: text().notNull(),
    /** For someone who was signed in: who they are, and the login or token that this ends with. */
    userId: text('user_id').references(() => users.id),
    credentialId: credential(),
    /** Null where the link is read-only. */
    admission: text({ enum: ['waiting', 'admitted', 'declined'] }),
    createdAt: time('created_at').notNull(),
  },
  (table) => [index('guests_invite').on(table.inviteId)],
);
