import { PtylineError, type Actor, type Policy, type Role } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import { agents, credentials, members, policies, users } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { isGuestId, loadGuest, type Guest } from './guest.ts';

export type UserRow = typeof users.$inferSelect;
export type CredentialRow = typeof credentials.$inferSelect;

export type AgentRow = typeof agents.$inferSelect;

/** A signed-in user, agent or guest and their rights, as they were when this was loaded. */
export interface Principal {
  actor: Actor;
  /** For an agent this is its user, without their password or the relay admin role. */
  user: UserRow;
  agent: (AgentRow & { policies: ReadonlyMap<string, Policy> }) | null;
  /** For someone who came by a link. They have no roles, and nothing of its issuer's. */
  guest?: Guest;
  credential: CredentialRow;
  /** By workspace id. An agent's is the lesser of its policy and its user's role, and never admin. */
  roles: ReadonlyMap<string, Role>;
  /** For an assistant in a conversation about one session: that session's id. */
  onlySession?: string;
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

export const SYSTEM: Actor = { id: 'system', name: 'ptyline', kind: 'system' };

export function actorOf({ id, name }: Pick<UserRow, 'id' | 'name'>): Actor {
  return { id, name, kind: 'user' };
}

export function agentActor({ id, name }: Pick<AgentRow, 'id' | 'name'>): Actor {
  return { id, name, kind: 'agent' };
}

export async function loadPrincipal(db: Db, credentialId: string, expiresAt: number): Promise<Principal> {
  if (isGuestId(credentialId)) return loadGuest(db, credentialId, expiresAt);
  const [row] = await db
    .select()
    .from(credentials)
    .innerJoin(users, eq(users.id, credentials.userId))
    .leftJoin(agents, eq(agents.id, credentials.agentId))
    .where(eq(credentials.id, credentialId));
  if (!row) throw new PtylineError('unauthenticated', 'This relay does not know the token.');
  const { users: user, credentials: credential, agents: agent } = row;
  const actor = agent ? agentActor(agent) : actorOf(user);
  const what = credential.kind === 'login' ? 'login' : agent?.revokedAt ? 'agent' : 'token';
  if (user.removedAt)
    throw new TokenRefusal('token_revoked', `Access is revoked: the user ${user.name} was removed.`, actor);
  if (credential.revokedAt) throw new TokenRefusal('token_revoked', `This ${what} was revoked.`, actor);
  if (expiresAt <= Date.now()) throw expired(actor, expiresAt);
  const memberships = await db.select().from(members).where(eq(members.userId, user.id));
  const roles = new Map(memberships.map(({ workspaceId, role }) => [workspaceId, role]));
  if (!agent) return { actor, user, agent, credential, expiresAt, roles };

  const given = await db.select().from(policies).where(eq(policies.agentId, agent.id));
  const within = given.filter(({ workspaceId }) => roles.has(workspaceId));
  return {
    actor,
    user: { ...user, admin: false, passwordHash: null },
    agent: { ...agent, policies: new Map(within.map(({ workspaceId, policy }) => [workspaceId, policy])) },
    credential,
    expiresAt,
    roles: new Map(
      within.map(({ workspaceId, policy }) => [
        workspaceId,
        policy === 'observe' || roles.get(workspaceId) === 'observer' ? 'observer' : 'operator',
      ]),
    ),
  };
}

export function expired(actor: Actor, at: number): TokenRefusal {
  return new TokenRefusal('token_expired', `The token expired at ${new Date(at).toISOString()}.`, actor);
}
