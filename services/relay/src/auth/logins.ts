import { newId } from '@ptyline/protocol';
import { and, eq, isNull, type SQL } from 'drizzle-orm';
import { loadPrincipal, type Principal, type UserRow } from '../access/principal.ts';
import type { IssuedLogin } from '../context.ts';
import type { Relay } from '../relay.ts';
import { credentials } from '../store/schema.ts';
import type { Db } from '../store/store.ts';

/** A login ends once it has not been used for this long. */
export const LOGIN_LIFETIME = 30 * 86_400_000;

export async function authenticate({ jwts, db }: Relay, token: string | undefined, audience: 'user' | 'refresh' = 'user'): Promise<Principal> {
  const { credential, expiresAt } = await jwts.read(audience, token);
  return loadPrincipal(db, credential, expiresAt);
}

export async function createLogin(relay: Relay, tx: Db, user: UserRow, label: string): Promise<IssuedLogin> {
  const id = newId('t');
  await tx.insert(credentials).values({ id, kind: 'login', userId: user.id, label, issuedBy: user.name, renews: true, expiresAt: new Date(Date.now() + LOGIN_LIFETIME) });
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

export async function revokeCredentials(tx: Db, ...which: SQL[]): Promise<void> {
  await tx.update(credentials).set({ revokedAt: new Date() }).where(and(isNull(credentials.revokedAt), ...which));
}

export function loginsOf(userId: string): SQL[] {
  return [eq(credentials.userId, userId), eq(credentials.kind, 'login')];
}
