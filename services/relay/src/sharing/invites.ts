import { toPtylineError } from '@ptyline/protocol';
import { and, eq, isNull, lt } from 'drizzle-orm';
import { enforceLease } from '../access/enforce.ts';
import { selectInvites, type Ending, type Guest, type Invite } from '../access/guest.ts';
import { SYSTEM } from '../access/principal.ts';
import { topic } from '../cluster/topic.ts';
import type { Relay } from '../relay.ts';
import { scopeOf, type Placed } from '../sessions/registry.ts';
import { Roster } from '../shared/roster.ts';
import { isOver, SETTLING } from '../shared/standing.ts';
import { invites } from '../store/sharing-schema.ts';
import { change } from '../store/store.ts';

const DAY = 86_400_000;
/** A link is remembered this long past its expiry, to tell whoever opens it why it ended. */
const REMEMBERED = 7 * DAY;
const RETRY = 5000;

/** The ids of sessions whose links or guests have changed. */
const GUESTS = topic<string[]>('guests');

const REASONS: Record<Ending, string> = {
  revoked: 'it was revoked',
  left: 'its issuer left',
  expired: 'it expired',
  stopped: 'the session ended',
  issuer: 'its issuer may no longer share the session',
};

/** Ends the links whose time has come, for good, and cuts their guests off. */
export class Invites {
  /** Guests who have a view, by session. */
  readonly present: Roster<Guest>;
  readonly #relay: Relay;
  /** The sessions that have a share's link, which ends with the program. */
  #attended = new Set<string>();
  #reviewing: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor(relay: Relay) {
    this.#relay = relay;
    this.present = new Roster(relay.cluster, 'guests', (id) => {
      const session = relay.registry.get(id);
      if (session) relay.connections.sessionChanged(session);
    });
    relay.bulletins.on(GUESTS, (sessionIds) => this.#enforce(sessionIds));
  }

  /** After anything that may have ended a link. It never rejects: a guest's rights are also checked as they are loaded. */
  review(): Promise<void> {
    return (this.#reviewing = this.#reviewing
      .then(() => this.#review())
      .catch((error: unknown) => {
        this.#relay.logger.warn({ reason: toPtylineError(error).message }, 'cannot review the links');
        this.#reviewIn(RETRY);
      }));
  }

  sessionChanged({ id, report }: Placed): void {
    if (!report.alive && this.#attended.delete(id)) void this.review();
  }

  /** After a committed change to these sessions' links or guests. */
  enforce(sessionIds: string[]): Promise<void> {
    return this.#relay.bulletins.post(GUESTS, sessionIds);
  }

  /** A guest has come or gone on this node. */
  guestsChanged(session: Placed): void {
    if (this.#relay.cluster.shared) this.present.set(session.id, this.#relay.connections.guestsHere(session));
  }

  async #enforce(sessionIds: string[]): Promise<void> {
    const { connections, registry } = this.#relay;
    await connections.reloadGuests(sessionIds);
    const placed = [...new Set(sessionIds)].flatMap((id) => registry.get(id) ?? []);
    for (const session of placed) this.guestsChanged(session);
    await Promise.all(placed.map((session) => enforceLease(this.#relay, session)));
    for (const session of placed) connections.sessionChanged(session);
  }

  async #review(): Promise<void> {
    const open: Invite[] = [];
    let longest = DAY;
    for (const invite of await selectInvites(this.#relay.db, isNull(invites.ending))) {
      const over = await isOver(
        this.#relay,
        invite.sessionId,
        (session) => !session || (invite.attended && !session.alive),
      );
      if (over === 'unsure') longest = SETTLING;
      open.push({ ...invite, ending: invite.ending ?? (over === true ? 'stopped' : null) });
    }
    const [due, live] = [open.filter(({ ending }) => ending), open.filter(({ ending }) => !ending)];
    this.#attended = new Set(live.filter(({ attended }) => attended).map(({ sessionId }) => sessionId));
    this.#reviewIn(
      live.reduce((soonest, { expiresAt }) => Math.min(soonest, expiresAt.getTime() - Date.now()), longest),
    );
    if (due.length === 0) return;
    await this.#end(due);
    await this.enforce(due.map(({ sessionId }) => sessionId));
  }

  #end(due: Invite[]): Promise<void> {
    const { db, registry, audit } = this.#relay;
    return change(db, async (tx) => {
      await tx.delete(invites).where(lt(invites.expiresAt, new Date(Date.now() - REMEMBERED)));
      for (const { id, sessionId, issuerId, ending } of due) {
        const open = and(eq(invites.id, id), isNull(invites.ending));
        const [ended] = await tx.update(invites).set({ ending }).where(open).returning();
        const session = registry.get(sessionId);
        // The stop of a session has a row of its own.
        if (!ended || !ending || !session) continue;
        const details = { id, reason: REASONS[ending] };
        await audit.append(tx, [
          { actor: SYSTEM, action: 'invite.end', details, subjectId: issuerId, ...scopeOf(session) },
        ]);
      }
    });
  }

  #reviewIn(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.review(), Math.max(1, milliseconds)).unref();
  }
}
