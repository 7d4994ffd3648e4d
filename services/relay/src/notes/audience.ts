import { newId, type NotesEvents, type NotesPresence, type NotesSelection } from '@ptyline/protocol';
import type { Principal } from '../access/principal.ts';
import { atLeast } from '../access/rights.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { Roster } from '../shared/roster.ts';
import type { Connection } from '../transport/connection.ts';
import type { Version } from './documents.ts';

type Access = NotesEvents['notes.access']['access'];

interface Seat {
  id: string;
  access: Access;
  selection: NotesSelection | null;
  /** The last that it was given. */
  version: number;
}

export function accessTo(workspaceId: string, { roles }: Principal): Access {
  if (!roles.has(workspaceId)) return 'none';
  return atLeast(roles.get(workspaceId), 'operator') ? 'edit' : 'read';
}

/** The sockets that have each workspace's notes open, and telling them what happens there. */
export class Audience {
  readonly #seats = new Map<string, Map<Connection, Seat>>();
  readonly #left: (workspaceId: string, userId: string) => void;
  readonly #present: Roster<NotesPresence>;

  constructor(cluster: Cluster, left: (workspaceId: string, userId: string) => void) {
    this.#left = left;
    this.#present = new Roster(cluster, 'notes', (workspace) => this.#tellPresence(workspace, null));
  }

  /** Those whose notes are open on this node. */
  get workspaces(): string[] {
    return [...this.#seats.keys()];
  }

  /** Gives the others who are there. */
  join(workspace: string, connection: Connection, version: number): NotesPresence[] {
    const seats = this.#seats.get(workspace) ?? new Map<Connection, Seat>();
    if (connection.peer.open && !seats.has(connection)) {
      seats.set(connection, {
        id: newId('n'),
        access: accessTo(workspace, connection.principal),
        selection: null,
        version,
      });
      this.#seats.set(workspace, seats);
      this.#tellPresence(workspace, connection);
    }
    return this.#othersThan(connection, workspace);
  }

  select(workspace: string, connection: Connection, selection: NotesSelection | null): void {
    const seat = this.#seats.get(workspace)?.get(connection);
    if (!seat) return;
    seat.selection = selection;
    this.#tellPresence(workspace, connection);
  }

  leave(workspace: string, connection: Connection): void {
    const seats = this.#seats.get(workspace);
    if (!seats?.delete(connection)) return;
    if (seats.size === 0) this.#seats.delete(workspace);
    this.#tellPresence(workspace, connection);
    this.#left(workspace, connection.principal.user.id);
  }

  leaveAll(connection: Connection): void {
    for (const workspace of this.workspaces) this.leave(workspace, connection);
  }

  /** After anyone's rights have changed. */
  recheck(): void {
    for (const [workspace, seats] of this.#seats) {
      for (const [connection, seat] of seats) {
        const access = accessTo(workspace, connection.principal);
        if (access !== seat.access) connection.peer.emit('notes.access', { workspace, access });
        seat.access = access;
        if (access === 'none') this.leave(workspace, connection);
      }
    }
  }

  updated(workspace: string, { version, data }: Version): void {
    for (const [{ peer }, seat] of this.#readers(workspace)) {
      if (version <= seat.version) continue;
      seat.version = version;
      peer.emit('notes.updated', { workspace, version, update: Buffer.from(data).toString('base64') });
    }
  }

  #readers(workspace: string): [Connection, Seat][] {
    return [...(this.#seats.get(workspace) ?? [])].filter(([{ principal }]) => principal.roles.has(workspace));
  }

  #othersThan(one: Connection, workspace: string): NotesPresence[] {
    return [...this.#hereBut(one, workspace), ...this.#present.elsewhere(workspace)];
  }

  #hereBut(one: Connection | null, workspace: string): NotesPresence[] {
    return this.#readers(workspace)
      .filter(([connection]) => connection !== one)
      .map(([{ principal }, { id, selection }]) => ({ id, actor: principal.actor, selection }));
  }

  /** `changed` is null where that is on another node. */
  #tellPresence(workspace: string, changed: Connection | null): void {
    if (changed) this.#present.set(workspace, this.#hereBut(null, workspace));
    for (const [connection] of this.#readers(workspace)) {
      if (connection !== changed)
        connection.peer.emit('notes.presence', { workspace, others: this.#othersThan(connection, workspace) });
    }
  }
}
