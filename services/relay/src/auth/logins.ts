import { newId } from '@ptyline/protocol';
import { and, eq, inArray, isNull, ne, type SQL } from 'drizzle-orm';
import { loadPrincipal, type Principal, type UserRow } from '../access/principal.ts';
import type { IssuedLogin } from '../context.ts';
import type { Relay } from '../relay.ts';
import { credentials } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { dropCodes } from './codes.ts';

/** A login ends once it has not been used for this long. */
export const LOGIN_LIFETIME = 30 * 86_400_000;

export async function authenticate(
  { jwts, db }: Relay,
  token: string | undefined,
  audience: 'user' | 'refresh' = 'user',
): Promise<Principal> {
  const { credential, expiresAt } = await jwts.read(audience, token);
  return loadPrincipal(db, credential, expiresAt);
}

export async function createLogin(relay: Relay, tx: Db, user: UserRow, label: string): Promise<IssuedLogin> {
  const id = newId('t');
  await tx.insert(credentials).values({
    id,
    kind: 'login',
    userId: user.id,
    label,
    issuedBy: user.name,
    renews: true,
    expiresAt: new Date(Date.now() + LOGIN_LIFETIME),
  });
  return signLogin(relay, user.id, id);
}

export async function signLogin({ jwts, settings }: Relay, subject: string, credential: string): Promise<IssuedLogin> {
  const expiresAt = Date.now() + settings.accessTtl;
  return {
    token: await jwts.sign('user', { subject, credential, expiresAt }),
    expiresAt: new Date(expiresAt).toISOString(),
    refreshToken: await jwts.sign('refresh', { subject, credential, expiresAt: Date.now() + LOGIN_LIFETIME }),
  };
}

/** The tokens that they made go with them. It gives the users who lost any, for `rightsChanged` once committed. */
export async function revokeCredentials(tx: Db, ...which: SQL[]): Promise<string[]> {
  const revoked = await tx
    .update(credentials)
    .set({ revokedAt: new Date() })
    .where(and(isNull(credentials.revokedAt), ...which))
    .returning();
  if (revoked.length === 0) return [];
  return [
    ...revoked.map(({ userId }) => userId),
    ...(await revokeCredentials(
      tx,
      inArray(
        credentials.parentId,
        revoked.map(({ id }) => id),
      ),
    )),
  ];
}

/** After a password is replaced: ends whatever it could have opened, and the links that would sign in again. */
export async function endLogins(tx: Db, userId: string, except = ''): Promise<void> {
  await revokeCredentials(
    tx,
    eq(credentials.userId, userId),
    eq(credentials.kind, 'login'),
    ne(credentials.id, except),
  );
  await dropCodes(tx, userId, ['login', 'invitation']);
}
