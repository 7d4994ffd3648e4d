import { PtylineError, type Approval, type Events } from '@ptyline/protocol';
import type { Principal } from '../access/principal.ts';
import { rightsOn } from '../access/rights.ts';
import type { Relay } from '../relay.ts';
import { describeSession } from '../sessions/placement.ts';
import type { Placed } from '../sessions/registry.ts';
import type { View } from '../sessions/view.ts';
import type { Connection } from './connection.ts';

/** The signed-in sockets, and telling them what has changed. */
export class Connections {
  /** Counts changes to anyone's rights. */
  changes = 0;
  readonly #relay: Relay;
  readonly #connections = new Set<Connection>();

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  get credentialIds(): string[] {
    return [...new Set([...this.#connections].map(({ principal }) => principal.credential.id))];
  }

  add(connection: Connection): void {
    this.#connections.add(connection);
  }

  delete(connection: Connection): void {
    this.#connections.delete(connection);
  }

  async reload(userIds: string[]): Promise<void> {
    this.changes++;
    await Promise.all(
      [...this.#connections]
        .filter(({ principal }) => userIds.includes(principal.user.id))
        .map((connection) => connection.reload()),
    );
    for (const connection of this.#connections) {
      if (userIds.includes(connection.principal.user.id))
        for (const { session } of connection.views.values()) this.#tell(connection, session);
    }
  }

  listChanged(...lists: Events['list.changed']['lists']): void {
    for (const connection of this.#connections)
      if (connection.watching) connection.peer.emit('list.changed', { lists });
  }

  sessionChanged(session: Placed): void {
    for (const connection of this.#connections) {
      const views = viewsOf(connection, session);
      for (const view of views) view.recheck();
      if (connection.watching || views.length > 0) this.#tell(connection, session);
    }
  }

  sessionRemoved(session: Placed, why: string): void {
    for (const connection of this.#connections) {
      for (const view of viewsOf(connection, session)) view.end(new PtylineError('session_ended', why));
      if (connection.watching && rightsOn(connection.principal, session))
        connection.peer.emit('list.changed', { lists: ['sessions'] });
    }
  }

  /** `describe` gives the approval as one caller sees it, if they do. */
  approvalChanged(describe: (principal: Principal) => Approval | null): void {
    for (const { principal, peer, watching, views } of this.#connections) {
      const approval = describe(principal);
      const concerned =
        watching || principal.agent || [...views.values()].some(({ session }) => session.id === approval?.sessionId);
      if (!approval || !concerned) continue;
      peer.emit('approval.changed', approval);
      if (watching) peer.emit('list.changed', { lists: ['approvals'] });
    }
  }

  #tell({ principal, peer }: Connection, session: Placed): void {
    const can = rightsOn(principal, session);
    if (can) peer.emit('session.changed', describeSession(this.#relay, session, can));
  }
}

function viewsOf({ views }: Connection, session: Placed): View[] {
  return [...views.values()].filter((view) => view.session === session);
}
