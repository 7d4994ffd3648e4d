import { PtylineError } from '@ptyline/protocol';
import { and, eq, isNull } from 'drizzle-orm';
import type { UserRow } from '../../access/principal.ts';
import { agents, users } from '../../store/schema.ts';
import { ssoIdentities } from '../../store/sign-in-schema.ts';
import { byRef, type Db } from '../../store/store.ts';
import { createUser } from '../directory.ts';
import type { Identity } from './admission.ts';

type IdentityRow = typeof ssoIdentities.$inferSelect;

const HOW_TO_CONNECT = 'connect single sign-on on the Account page';

/** One user's, or everyone's. */
export function connectedIdentities(db: Db, userId?: string): Promise<IdentityRow[]> {
  return db
    .select()
    .from(ssoIdentities)
    .where(and(isNull(ssoIdentities.disconnectedAt), userId ? eq(ssoIdentities.userId, userId) : undefined));
}

export async function disconnect(tx: Db, userId: string): Promise<void> {
  await tx.update(ssoIdentities).set({ disconnectedAt: new Date() }).where(eq(ssoIdentities.userId, userId));
}

/** The account that an identity opens, which is made at its first sign-in. No name or address ever picks an account. */
export async function accountFor(tx: Db, identity: Identity): Promise<{ user: UserRow; created: boolean }> {
  const { label, name } = identity;
  const refusal = (why: string): PtylineError => new PtylineError('forbidden', `${label} cannot sign in: ${why}`);
  const invited = `ask an admin for an invitation, and then ${HOW_TO_CONNECT}.`;
  const known = await lookUp(tx, identity);
  if (known?.user.removedAt) throw refusal(`its user was removed from this relay. To come back, ${invited}`);
  if (known?.disconnectedAt)
    throw refusal(`it was disconnected from its account. Sign in with your password, and ${HOW_TO_CONNECT}.`);
  if (!known) {
    const namesakes = await tx.select().from(users).where(byRef(users, name));
    if (namesakes.some(({ removedAt }) => !removedAt))
      throw refusal(
        `there is already a user named ${name}. If that is you, sign in as before and ${HOW_TO_CONNECT}. If not, ask an admin for an invitation.`,
      );
    // Someone who was removed before they ever used single sign-on is known only by their name.
    if (namesakes.length > 0) throw refusal(`a user named ${name} was removed from this relay. To get in, ${invited}`);
    if (await tx.$count(agents, and(byRef(agents, name), isNull(agents.revokedAt))))
      throw refusal(`an agent is named ${name}. To get in under another name, ${invited}`);
  }
  const user = known?.user ?? (await createUser(tx, name, false));
  await bind(tx, identity, user.id);
  return { user, created: !known };
}

export async function connect(tx: Db, identity: Identity, userId: string): Promise<void> {
  const known = await lookUp(tx, identity);
  if (known && known.user.id !== userId && !known.user.removedAt && !known.disconnectedAt)
    throw new PtylineError(
      'conflict',
      `${identity.label} already opens the account ${known.user.name}. Disconnect it there, or have an admin remove that user.`,
    );
  await bind(tx, identity, userId);
}

async function lookUp(db: Db, { issuer, subject }: Identity): Promise<(IdentityRow & { user: UserRow }) | undefined> {
  const [row] = await db
    .select()
    .from(ssoIdentities)
    .innerJoin(users, eq(users.id, ssoIdentities.userId))
    .where(and(eq(ssoIdentities.issuer, issuer), eq(ssoIdentities.subject, subject)));
  return row && { ...row.sso_identities, user: row.users };
}

/** It takes the place of any other identity of theirs. */
async function bind(tx: Db, { issuer, subject, label }: Identity, userId: string): Promise<void> {
  const set = { userId, label, disconnectedAt: null };
  await disconnect(tx, userId);
  await tx
    .insert(ssoIdentities)
    .values({ issuer, subject, ...set })
    .onConflictDoUpdate({ target: [ssoIdentities.issuer, ssoIdentities.subject], set });
}
