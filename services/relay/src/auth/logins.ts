import { newId, PtylineError, type Output } from '@ptyline/protocol';
import { and, eq, inArray, isNull, ne, type SQL } from 'drizzle-orm';
import { loadPrincipal, type Principal, type UserRow } from '../access/principal.ts';
import { userOf, type Context, type IssuedLogin } from '../context.ts';
import type { Relay } from '../relay.ts';
import { credentials } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { dropCodes, SIGN_IN_CODES } from './codes.ts';
import { describeUser } from './directory.ts';
import type { Audience } from './jwt.ts';
import type { PasswordCheck } from './passwords.ts';
import type { TotpCheck } from './totp.ts';

export interface Checks {
  passwords: PasswordCheck;
  totp: TotpCheck;
}

/** A login ends once it has not been used for this long. */
export const LOGIN_LIFETIME = 30 * 86_400_000;

export async function authenticate(
  { jwts, db, lastUse }: Relay,
  token: string | undefined,
  audiences: Audience[] = ['user', 'agent', 'guest'],
): Promise<Principal> {
  const { credential, expiresAt } = await jwts.read(audiences, token);
  const principal = await loadPrincipal(db, credential, expiresAt);
  if (principal.credential.kind === 'login') lastUse.set(credential, Date.now());
  return principal;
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

/** Issues a token on the caller's authority. A token cannot make one that outlasts it, by expiry or by revocation. */
export async function issueToken(
  { jwts }: Relay,
  tx: Db,
  { user: issuer, credential: parent }: Principal,
  ttlMs: number,
  row: Pick<typeof credentials.$inferInsert, 'userId' | 'agentId' | 'label' | 'renews'>,
): Promise<{ id: string; token: string; expiresAt: string }> {
  // It may have been revoked while this call waited for the lock.
  await loadPrincipal(tx, parent.id, Infinity);
  const limited = parent.kind === 'api';
  const expiresAt = new Date(Math.min(Date.now() + ttlMs, limited ? parent.expiresAt.getTime() : Infinity));
  const id = newId('t');
  await tx.insert(credentials).values({
    ...row,
    id,
    kind: row.agentId ? 'agent' : 'api',
    parentId: limited ? parent.id : null,
    issuedBy: issuer.name,
    renews: row.renews && parent.renews,
    expiresAt,
  });
  const claims = { subject: row.agentId ?? row.userId, credential: id, expiresAt: expiresAt.getTime() };
  return { id, token: await jwts.sign(row.agentId ? 'agent' : 'user', claims), expiresAt: expiresAt.toISOString() };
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
  await dropCodes(tx, userId, [...SIGN_IN_CODES, 'invitation']);
}

/** For what would let a token outlive itself. */
export function signedIn(context: Context): Principal {
  const principal = userOf(context);
  if (principal.credential.kind !== 'login')
    throw new PtylineError(
      'forbidden',
      'A token cannot be turned into a login, or change how you sign in. Sign in with: ptyline login',
    );
  return principal;
}

/** Gives the answer to a sign-in, with the refresh token in it or in a cookie. */
export function delivery(
  { cookies }: Context,
  asCookie: boolean,
): (login: IssuedLogin, user: UserRow) => Output<'auth.login'> {
  if (asCookie && !cookies)
    throw new PtylineError(
      'forbidden',
      "Cookies are only for the relay's own pages, and this request has another origin. Behind a proxy, set --public-url.",
    );
  return ({ token, expiresAt, refreshToken }, user) => {
    if (asCookie) cookies?.set({ token, expiresAt, refreshToken });
    return { token, expiresAt, user: describeUser(user), ...(!asCookie && { refreshToken }) };
  };
}
