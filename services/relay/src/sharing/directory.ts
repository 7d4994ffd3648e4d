import { createHash, randomInt } from 'node:crypto';
import { PtylineError, type Output } from '@ptyline/protocol';
import { and, eq, inArray, isNull } from 'drizzle-orm';
import { describeEnding, guestActor, selectInvites, type Guest, type Invite } from '../access/guest.ts';
import { concealing, rightsOn } from '../access/rights.ts';
import { userOf, type Context } from '../context.ts';
import type { Relay } from '../relay.ts';
import { scopeOf, type Placed } from '../sessions/registry.ts';
import { guests, invites } from '../store/sharing-schema.ts';
import type { Db } from '../store/store.ts';

/** Letters and digits alone, so that a chat program or a double click takes all of it. */
const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

/** 130 bits, in few enough characters for a QR code that fits a terminal of 24 rows. */
export function newSecret(): string {
  return Array.from({ length: 22 }, () => DIGITS.charAt(randomInt(DIGITS.length))).join('');
}

export function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

/** The live link that has this secret, and its session. */
export async function openInvite(
  { registry }: Relay,
  db: Db,
  secret: string,
  { scope }: Context,
): Promise<{ invite: Invite; session: Placed }> {
  const [invite] = await selectInvites(db, eq(invites.hash, hashOf(secret)));
  if (!invite)
    throw new PtylineError(
      'unauthenticated',
      'This link is not one that the relay knows. Check that all of it was copied, or ask for a new one.',
    );
  const session = registry.get(invite.sessionId);
  if (session) Object.assign(scope, scopeOf(session));
  if (session && !invite.ending) return { invite, session };
  throw new PtylineError('token_revoked', describeEnding(invite.ending ?? 'stopped', invite.issuerName));
}

/** The sessions whose links and guests are the caller's to decide on: the one named, or all. */
export function managedBy({ registry }: Relay, context: Context, ref: string | undefined): Placed[] {
  const principal = userOf(context);
  const manages = (session: Placed): boolean => rightsOn(principal, session)?.manage ?? false;
  if (ref === undefined) return registry.visibleTo(principal).filter(manages);
  const session = concealing(() => registry.find(userOf(context), ref, context.scope));
  Object.assign(context.scope, scopeOf(session));
  if (manages(session)) return [session];
  throw new PtylineError(
    'forbidden',
    `Only its owner, ${session.owner.name}, or a workspace admin decides on the guests of ${session.report.name}.`,
  );
}

export async function liveInvites(db: Db, sessions: Placed[]): Promise<Invite[]> {
  const ids = sessions.map(({ id }) => id);
  const open = await selectInvites(db, and(inArray(invites.sessionId, ids), isNull(invites.ending)));
  return open.filter(({ ending }) => !ending);
}

export async function guestsOf(db: Db, live: Invite[]): Promise<Guest[]> {
  const byId = new Map(live.map((invite) => [invite.id, invite]));
  const rows = await db
    .select()
    .from(guests)
    .where(inArray(guests.inviteId, [...byId.keys()]))
    .orderBy(guests.createdAt);
  return rows.flatMap((row) => {
    const invite = byId.get(row.inviteId);
    return invite ? [{ ...row, invite }] : [];
  });
}

export function describeInvite(
  { connections }: Relay,
  { id, issuerName, control, history, attended, createdAt, expiresAt }: Invite,
  session: Placed,
  joined: Guest[],
): Output<'invite.list'>[number] {
  const attached = new Set(connections.guestsOn(session).map((guest) => guest.id));
  return {
    ...{ id, session: session.report.name, sessionId: session.id, by: issuerName, control, history, attended },
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt.toISOString(),
    guests: joined
      .filter(({ inviteId }) => inviteId === id)
      .map((guest) => ({ ...guestActor(guest), admission: guest.admission, attached: attached.has(guest.id) })),
  };
}
