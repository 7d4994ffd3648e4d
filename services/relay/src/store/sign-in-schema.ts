import { index, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { time, whole } from './columns.ts';
import { users } from './schema.ts';

const userId = () =>
  text('user_id')
    .notNull()
    .references(() => users.id);

/** A user's authenticator app. */
export const totps = pgTable('totps', {
  userId: userId().primaryKey(),
  sealedSecret: text('sealed_secret').notNull(),
  /** Null until a first code shows that the app has the secret. */
  confirmedAt: time('confirmed_at'),
  /** The time step of the last code that was accepted. Only later ones are. */
  lastStep: whole('last_step').notNull(),
});

/** Those not yet used, by their hash. */
export const recoveryCodes = pgTable('recovery_codes', { userId: userId(), hash: text().notNull() }, (table) => [
  primaryKey({ columns: [table.userId, table.hash] }),
]);

/** Who a provider's subject is here. A row outlives its user and a disconnection, so that it makes no new account. */
export const ssoIdentities = pgTable(
  'sso_identities',
  {
    issuer: text().notNull(),
    subject: text().notNull(),
    userId: userId(),
    /** For display alone: the e-mail address or name that the provider last gave. */
    label: text().notNull(),
    disconnectedAt: time('disconnected_at'),
  },
  (table) => [primaryKey({ columns: [table.issuer, table.subject] }), index('sso_identities_user').on(table.userId)],
);
