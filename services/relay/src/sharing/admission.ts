import { labelOf, PtylineError, unmarked, type Actor, type Output, type Parsed } from '@ptyline/protocol';
import { inArray } from 'drizzle-orm';
import { guestActor, type Guest } from '../access/guest.ts';
import { Concealed } from '../access/rights.ts';
import type { Notice } from '../alerts/notice.ts';
import { aboutSession } from '../alerts/occasions.ts';
import type { Handlers, Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { scopeOf, type Placed } from '../sessions/registry.ts';
import { guests } from '../store/sharing-schema.ts';
import { guestsOf, liveInvites, managedBy } from './directory.ts';

/** One person in one session. Someone signed in has a row for each link and login with which they came. */
interface Visitor {
  session: Placed;
  rows: [Guest, ...Guest[]];
}

/** The guest whom `who` names in these sessions. Those who are there now come before those who have left. */
export async function findVisitor(relay: Relay, sessions: Placed[], who: string): Promise<Visitor | undefined> {
  const plain = (name: string): string => unmarked(name).toLowerCase();
  const named = (await guestsOf(relay.db, await liveInvites(relay.db, sessions))).filter(
    (guest) => guestActor(guest).id === who || plain(guest.name) === plain(who),
  );
  const attached = new Set(sessions.flatMap((session) => relay.connections.guestsOn(session)).map(({ id }) => id));
  const present = named.filter(({ id }) => attached.has(id));
  const candidates = present.length > 0 ? present : named;
  const [first] = candidates;
  const session = sessions.find(({ id }) => id === first?.invite.sessionId);
  if (!first || !session) return undefined;
  const isFirst = (guest: Guest): boolean =>
    guestActor(guest).id === guestActor(first).id && guest.invite.sessionId === session.id;
  if (candidates.every(isFirst))
    return { session, rows: [first, ...named.filter((guest) => guest !== first && isFirst(guest))] };
  const choices = candidates.slice(0, 10).map((guest) => {
    const name = relay.registry.get(guest.invite.sessionId)?.report.name;
    return `${guestActor(guest).id} (${labelOf(guestActor(guest))} in ${name})`;
  });
  throw new PtylineError('ambiguous', `"${who}" could be any of: ${choices.join(', ')}. Give the id, or -s SESSION.`);
}

export function admissionNotice(session: Placed, guest: Actor): Notice {
  const about = aboutSession(session);
  return {
    ...about,
    kind: 'admission',
    audience: { to: 'managers', sessionId: session.id },
    topic: topicOf(session, guest),
    title: `${labelOf(guest)} waits to be admitted`,
    facts: { ...about.facts, actor: labelOf(guest) },
  };
}

function topicOf(session: Placed, guest: Actor): string {
  return `${session.id} ${guest.id} admission`;
}

export function admissionHandlers(relay: Relay): Handlers<'guest'> {
  const decide =
    (admission: 'admitted' | 'declined') =>
    async ({ who, session: ref }: Parsed<'guest.admit'>, context: Handling): Promise<Output<'guest.admit'>> => {
      const visitor = await findVisitor(relay, managedBy(relay, context, ref), who);
      if (!visitor)
        throw new Concealed(`No guest "${who}" has joined a session of yours. List them with: ptyline invite list`);
      const { session, rows } = visitor;
      const actor = guestActor(rows[0]);
      Object.assign(context.scope, scopeOf(session));
      const ids = rows.filter(({ invite }) => invite.control).map(({ id }) => id);
      if (ids.length === 0)
        throw new PtylineError(
          'conflict',
          `${labelOf(actor)} came by a read-only link. Send them one from: ptyline invite ${session.report.name} --control`,
        );
      const output = await context.commit(async (tx) => {
        await tx.update(guests).set({ admission }).where(inArray(guests.id, ids));
        return { guest: labelOf(actor), id: actor.id, session: session.report.name };
      });
      relay.alerts.withdraw(topicOf(session, actor));
      await relay.invites.enforce([session.id]);
      return output;
    };
  return { 'guest.admit': decide('admitted'), 'guest.decline': decide('declined') };
}
