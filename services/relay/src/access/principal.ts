import { PtylineError, type Actor, type Role } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import { credentials, members, users } from '../store/schema.ts';
import type { Db } from '../store/store.ts';

export type UserRow = typeof users.$inferSelect;
export type CredentialRow = typeof credentials.$inferSelect;

/** A signed-in user and their rights, as they were when this was loaded. */
export interface Principal {
  user: UserRow;
  credential: CredentialRow;
  /** By workspace id. */
  roles: ReadonlyMap<string, Role>;
  /** When the token that they presented expires, in Unix milliseconds. */
  expiresAt: number;
}

/** A refused token whose signature was good, so that the audit log can say whose it was. */
export class TokenRefusal extends PtylineError {
  readonly actor: Actor;

  constructor(code: 'token_expired' | 'token_revoked', message: string, actor: Actor) {
    super(code, message);
    this.actor = actor;
  }
}

export const ANONYMOUS: Actor = { id: 'anonymous', name: 'anonymous', kind: 'anonymous' };

export function actorOf({ id, name }: Pick<UserRow, 'id' | 'name'>): Actor {
  return { id, name, kind: 'user' };
}

export async function loadPrincipal(db: Db, credentialId: string, expiresAt: number): Promise<Principal> {
  const [row] = await db
    .select()
    .from(credentials)
    .innerJoin(users, eq(users.id, credentials.userId))
    .where(eq(credentials.id, credentialId));
  if (!row) throw new PtylineError('unauthenticated', 'This relay does not know the token.');
  const { users: user, credentials: credential } = row;
  const what = credential.kind === 'login' ? 'login' : 'token';
  if (user.removedAt)
    throw new TokenRefusal('token_revoked', `Access is revoked: the user ${user.name} was removed.`, actorOf(user));
  if (credential.revokedAt) throw new TokenRefusal('token_revoked', `This ${what} was revoked.`, actorOf(user));
  if (expiresAt <= Date.now()) throw expired(user, expiresAt);
  const roles = await db.select().from(members).where(eq(members.userId, user.id));
  return { user, credential, expiresAt, roles: new Map(roles.map(({ workspaceId, role }) => [workspaceId, role])) };
}

export function expired(user: UserRow, at: number): TokenRefusal {
  return new TokenRefusal('token_expired', `The token expired at ${new Date(at).toISOString()}.`, actorOf(user));
}
