import { hasCode, labelOf, newId, PtylineError, SHARING, unmarked } from '@ptyline/protocol';
import { and, eq, isNull } from 'drizzle-orm';
import { guestActor, type GuestRow, type Invite } from '../access/guest.ts';
import type { Principal } from '../access/principal.ts';
import { rightsOn } from '../access/rights.ts';
import { lookUpUser } from '../auth/directory.ts';
import type { Context, Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import { Limit } from '../shared/limit.ts';
import { agents } from '../store/schema.ts';
import { guests } from '../store/sharing-schema.ts';
import { byRef, type Db } from '../store/store.ts';
import { admissionNotice } from './admission.ts';
import { openInvite } from './directory.ts';

export function joinHandlers(relay: Relay): Pick<Handlers, 'invite.inspect' | 'invite.join'> {
  const joins = new Limit(relay, 'joins', { points: SHARING.joinsPerMinute, duration: 60 });

  /** A name that a user or agent has gets the guest's mark for good, and one that a present guest has gets a number. */
  async function nameFor(tx: Db, session: Placed, given: string): Promise<string> {
    const present = new Set(relay.connections.guestsOn(session).map(({ name }) => unmarked(name).toLowerCase()));
    let name = unmarked(given);
    for (let number = 2; present.has(name.toLowerCase()); number++) name = `${unmarked(given)} ${number}`;
    const taken =
      name.toLowerCase() === 'ptyline' ||
      (await lookUpUser(tx, name)) ||
      (await tx.$count(agents, and(byRef(agents, name), isNull(agents.revokedAt))));
    return taken ? labelOf({ name, kind: 'guest' }) : name;
  }

  async function enter(
    tx: Db,
    invite: Invite,
    who: Pick<GuestRow, 'name' | 'userId' | 'credentialId'>,
  ): Promise<GuestRow> {
    const ofInvite = eq(guests.inviteId, invite.id);
    const [again] = who.credentialId
      ? await tx
          .select()
          .from(guests)
          .where(and(ofInvite, eq(guests.credentialId, who.credentialId)))
      : [];
    if (again) return again;
    if ((await tx.$count(guests, ofInvite)) >= SHARING.guestsPerLink)
      throw new PtylineError(
        'conflict',
        `This link has been used ${SHARING.guestsPerLink} times, which is the most. Ask ${invite.issuerName} for a new one.`,
      );
    const admission = invite.control ? ('waiting' as const) : null;
    const row = { ...who, id: newId('g'), inviteId: invite.id, admission, createdAt: new Date() };
    await tx.insert(guests).values(row);
    return row;
  }

  return {
    async 'invite.inspect'({ secret }, context) {
      const you = personOf(context)?.user.name ?? null;
      const { invite, session } = await openInvite(relay, relay.db, secret, context);
      const { id, issuerName: by, control, history, expiresAt } = invite;
      return { id, session: session.report.name, by, control, history, expiresAt: expiresAt.toISOString(), you };
    },

    async 'invite.join'({ secret, name }, context) {
      const person = personOf(context);
      const { invite, session } = await openInvite(relay, relay.db, secret, context);
      const place = { invite: invite.id, sessionId: session.id };
      if (person && givesAllOf(person, invite, session)) return { ...place, actor: person.actor, token: null };
      if (!person && name === undefined)
        throw new PtylineError('invalid_input', 'Give a name, so that the others know who is watching.');
      if ((await joins.count(invite.id)) !== null)
        throw new PtylineError('rate_limited', 'Too many have joined by this link in the last minute. Try again soon.');

      let waits = false;
      const joined = await context.commit(async (tx) => {
        const guest = await enter(
          tx,
          invite,
          person
            ? { name: person.user.name, userId: person.user.id, credentialId: person.credential.id }
            : { name: await nameFor(tx, session, name ?? ''), userId: null, credentialId: null },
        );
        const limit = person?.credential.kind === 'api' ? person.credential.expiresAt.getTime() : Infinity;
        const expiresAt = Math.min(invite.expiresAt.getTime(), limit);
        context.actor = guestActor(guest);
        waits = guest.admission === 'waiting';
        const token = await relay.jwts.sign('guest', { subject: context.actor.id, credential: guest.id, expiresAt });
        return { ...place, actor: context.actor, token };
      });
      if (waits) relay.alerts.tell(admissionNotice(session, joined.actor));
      return joined;
    },
  };
}

/** The user who is calling, if one is. An access token that has only expired is theirs to refresh, and is refused. */
function personOf({ principal }: Context): Principal | null {
  if (hasCode(principal, 'token_expired')) throw principal;
  if (principal instanceof PtylineError || principal.guest) return null;
  if (principal.agent) throw new PtylineError('forbidden', 'An agent cannot join by a link. That takes a person.');
  return principal;
}

function givesAllOf(person: Principal, { control }: Invite, session: Placed): boolean {
  const can = rightsOn(person, session);
  return can !== null && (can.control || !control);
}
