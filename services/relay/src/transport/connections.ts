import { PtylineError, type Approval, type Events } from '@ptyline/protocol';
import type { Guest } from '../access/guest.ts';
import type { Principal } from '../access/principal.ts';
import { rightsOn } from '../access/rights.ts';
import { topic } from '../cluster/topic.ts';
import { Groups } from '../groups.ts';
import type { Relay } from '../relay.ts';
import { describeSession } from '../sessions/describe.ts';
import type { Placed } from '../sessions/registry.ts';
import type { View } from '../sessions/view.ts';
import type { Connection } from './connection.ts';

type Lists = Events['list.changed']['lists'];

const LISTS_CHANGED = topic<Lists>('lists.changed');

/** The signed-in sockets, and telling them what has changed. */
export class Connections {
  /** Counts changes to anyone's rights. */
  changes = 0;
  readonly #relay: Relay;
  readonly #connections = new Set<Connection>();
  /** Those that have called `events.watch`, those of guests, and by session id those with a view. */
  readonly #watchers = new Set<Connection>();
  readonly #guests = new Set<Connection>();
  readonly #viewers = new Groups<Connection>();

  constructor(relay: Relay) {
    this.#relay = relay;
    relay.cluster.on(LISTS_CHANGED, (lists) => this.listChangedHere(...lists));
  }

  get all(): Connection[] {
    return [...this.#connections];
  }

  get credentialIds(): string[] {
    return [...new Set([...this.#connections].map(({ principal }) => principal.credential.id))];
  }

  add(connection: Connection): void {
    this.#connections.add(connection);
    if (connection.principal.guest) this.#guests.add(connection);
  }

  watch(connection: Connection): void {
    if (this.#connections.has(connection)) this.#watchers.add(connection);
  }

  /** One of its views of the session has opened or closed. */
  viewsChanged(connection: Connection, session: Placed): void {
    this.#viewers[viewsOf(connection, session).length > 0 ? 'add' : 'delete'](session.id, connection);
    if (connection.principal.guest) this.#relay.invites.guestsChanged(session);
  }

  delete(connection: Connection): void {
    for (const set of [this.#connections, this.#watchers, this.#guests]) set.delete(connection);
    this.#relay.notes.audience.leaveAll(connection);
    this.#relay.assistant.readers.leaveAll(connection);
  }

  /** These users' sockets, their agents', and those with which they or their guests came by a link. */
  reload(changed: (userId: string) => boolean): Promise<void> {
    return this.#reload(({ user, guest }) =>
      [user.id, guest?.userId, guest?.invite.issuerId].some((id) => id && changed(id)),
    );
  }

  reloadGuests(sessionIds: string[]): Promise<void> {
    return this.#reload(({ guest }) => guest !== undefined && sessionIds.includes(guest.invite.sessionId));
  }

  /** Whoever has a view of the session by a link, once for each view. */
  guestsOn(session: Placed): Guest[] {
    return [...this.guestsHere(session), ...this.#relay.invites.present.elsewhere(session.id)];
  }

  guestsHere(session: Placed): Guest[] {
    return this.#viewers.of(session.id).flatMap((connection) => {
      const { guest } = connection.principal;
      return guest ? viewsOf(connection, session).map(() => guest) : [];
    });
  }

  listChanged(...lists: Lists): void {
    this.#relay.cluster.publish(LISTS_CHANGED, lists);
  }

  listChangedHere(...lists: Lists): void {
    for (const { peer } of this.#watchers) peer.emit('list.changed', { lists });
    // A guest has no lists, and one with no view may be waiting for the host to come back.
    for (const connection of lists.includes('hosts') ? this.#guests : []) {
      const session = this.#relay.registry.get(connection.principal.guest?.invite.sessionId ?? '');
      if (session && connection.views.size === 0) this.#tell(connection, session);
    }
  }

  /** For a list whose changes are not everyone's to know of. */
  listChangedFor(list: Events['list.changed']['lists'][number], concerned: (principal: Principal) => boolean): void {
    for (const { principal, peer } of this.#watchers)
      if (concerned(principal)) peer.emit('list.changed', { lists: [list] });
  }

  sessionChanged(session: Placed): void {
    this.#relay.assistant.sessionChanged(session);
    this.#relay.invites.sessionChanged(session);
    for (const connection of new Set([
      ...this.#viewers.of(session.id),
      ...(session.report.ssh?.run ? [] : this.#watchers),
    ])) {
      for (const view of viewsOf(connection, session)) view.recheck();
      this.#tell(connection, session);
    }
  }

  sessionRemoved(session: Placed, why: string): void {
    void this.#relay.invites.review();
    this.#relay.assistant.sessionChanged(session);
    for (const connection of this.#viewers.of(session.id))
      for (const view of viewsOf(connection, session)) view.end(new PtylineError('session_ended', why));
    this.listChangedFor('sessions', (principal) => Boolean(rightsOn(principal, session)));
  }

  /** `describe` gives the approval as one caller sees it, if they do. */
  approvalChanged(describe: (principal: Principal) => Approval | null): void {
    for (const connection of this.#connections) {
      const [{ principal, peer, views }, watching] = [connection, this.#watchers.has(connection)];
      const approval = principal.guest ? null : describe(principal);
      const sessionless = approval?.kind === 'run' && approval.sessionId === null;
      const concerned =
        watching ||
        principal.agent ||
        (sessionless && views.size > 0) ||
        [...views.values()].some(({ session }) => session.id === approval?.sessionId);
      if (!approval || !concerned) continue;
      peer.emit('approval.changed', approval);
      if (watching) peer.emit('list.changed', { lists: ['approvals'] });
    }
  }

  async #reload(concerned: (principal: Principal) => boolean): Promise<void> {
    this.changes++;
    const chosen = (): Connection[] => [...this.#connections].filter(({ principal }) => concerned(principal));
    await Promise.all(chosen().map((connection) => connection.reload()));
    for (const connection of chosen())
      for (const { session } of connection.views.values()) this.#tell(connection, session);
  }

  #tell({ principal, peer }: Connection, session: Placed): void {
    if (rightsOn(principal, session)) peer.emit('session.changed', describeSession(this.#relay, session, principal));
  }
}

function viewsOf({ views }: Connection, session: Placed): View[] {
  return [...views.values()].filter((view) => view.session === session);
}
