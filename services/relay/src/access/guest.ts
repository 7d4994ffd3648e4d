import { PtylineError, type Actor } from '@ptyline/protocol';
import { and, eq, type SQL } from 'drizzle-orm';
import { credentials, members, sessions, users } from '../store/schema.ts';
import { guests, invites } from '../store/sharing-schema.ts';
import type { Db } from '../store/store.ts';
import { TokenRefusal, type Principal } from './principal.ts';

export type InviteRow = typeof invites.$inferSelect;
export type GuestRow = typeof guests.$inferSelect;
export type Ending = NonNullable<InviteRow['ending']>;

/** A link as it stands now: `ending` is set as soon as it is due, whether or not that has been stored. */
export interface Invite extends InviteRow {
  issuerName: string;
}

export interface Guest extends GuestRow {
  invite: Invite;
}

export function isGuestId(id: string | undefined): id is string {
  return id?.startsWith('g_') ?? false;
}

/** Someone who was signed in is named as themselves, and has a guest's rights all the same. */
export function guestActor({ id, name, userId }: GuestRow): Actor {
  return userId ? { id: userId, name, kind: 'user' } : { id, name, kind: 'guest' };
}

export function describeEnding(ending: Ending, issuerName: string): string {
  return {
    revoked: 'This link was revoked.',
    left: `${issuerName} has stopped sharing, so this link has ended.`,
    expired: `This link has expired. Ask ${issuerName} for a new one.`,
    stopped: 'The session has ended, and this link with it.',
    issuer: `This link has ended: ${issuerName} may no longer share the session.`,
  }[ending];
}

export async function selectInvites(db: Db, where: SQL | undefined): Promise<Invite[]> {
  const rows = await db
    .select({
      invite: invites,
      issuerName: users.name,
      ownerId: sessions.ownerId,
      role: members.role,
      revokedAt: credentials.revokedAt,
    })
    .from(invites)
    .innerJoin(users, eq(users.id, invites.issuerId))
    .innerJoin(sessions, eq(sessions.id, invites.sessionId))
    .leftJoin(members, and(eq(members.workspaceId, sessions.workspaceId), eq(members.userId, invites.issuerId)))
    .leftJoin(credentials, eq(credentials.id, invites.credentialId))
    .where(where)
    .orderBy(invites.createdAt);
  return rows.map(({ invite, issuerName, ownerId, role, revokedAt }) => {
    const manages = role === 'admin' || (role === 'operator' && ownerId === invite.issuerId);
    const due = invite.expiresAt.getTime() <= Date.now() ? 'expired' : manages && !revokedAt ? null : 'issuer';
    return { ...invite, issuerName, ending: invite.ending ?? due };
  });
}

/** A guest has no roles, and a `user` and `credential` that are theirs alone, so every check on those finds nothing. */
export async function loadGuest(db: Db, id: string, expiresAt: number): Promise<Principal> {
  const [found] = await db
    .select({ row: guests, revokedAt: credentials.revokedAt })
    .from(guests)
    .leftJoin(credentials, eq(credentials.id, guests.credentialId))
    .where(eq(guests.id, id));
  const [invite] = found ? await selectInvites(db, eq(invites.id, found.row.inviteId)) : [];
  if (!found || !invite) throw new PtylineError('unauthenticated', 'This link has ended. Ask for a new one.');
  const { name, createdAt } = found.row;
  const actor = guestActor(found.row);
  if (invite.ending) throw new TokenRefusal('token_revoked', describeEnding(invite.ending, invite.issuerName), actor);
  if (found.revokedAt || expiresAt <= Date.now())
    throw new TokenRefusal('token_revoked', 'The login with which you joined has ended. Open the link again.', actor);
  return {
    actor,
    guest: { ...found.row, invite },
    agent: null,
    roles: new Map(),
    expiresAt: Math.min(expiresAt, invite.expiresAt.getTime()),
    user: { id, name, admin: false, passwordHash: null, createdAt, removedAt: null },
    credential: {
      ...{ id, kind: 'api', userId: id, agentId: null, parentId: null, label: '', issuedBy: invite.issuerName },
      ...{ renews: false, createdAt, expiresAt: invite.expiresAt, revokedAt: null },
    },
  };
}
