import { ASSISTANT, PtylineError, type TurnChange } from '@ptyline/protocol';
import type { Relay } from '../../relay.ts';
import type { Connection } from '../../transport/connection.ts';
import { describeConversation, lookUpConversation, reads, type StoredConversation } from './records.ts';

interface Open {
  conversation: StoredConversation;
  connections: Set<Connection>;
}

/** The sockets that have each conversation open, and telling them what happens there. */
export class Readers {
  readonly #relay: Relay;
  readonly #open = new Map<string, Open>();
  readonly #work = new Map<string, Promise<unknown>>();

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  /**
   * Whatever stores a change and tells of it goes through here, and so does reading a conversation in order to join it.
   * That is how a reader gets each change once.
   */
  inOrder<T>(id: string, work: () => Promise<T>): Promise<T> {
    const result = this.#work.get(id)?.then(work, work) ?? work();
    this.#work.set(id, result);
    return result.finally(() => this.#work.get(id) === result && this.#work.delete(id));
  }

  join(conversation: StoredConversation, connection: Connection): void {
    const connections = this.#open.get(conversation.id)?.connections ?? new Set();
    const others = [...this.#open.values()].filter((each) => each.connections.has(connection)).length;
    if (others >= ASSISTANT.open && !connections.has(connection))
      throw new PtylineError('busy', `One connection has at most ${ASSISTANT.open} conversations open. Close one.`);
    if (connection.peer.open)
      this.#open.set(conversation.id, { conversation, connections: connections.add(connection) });
  }

  leave(id: string, connection: Connection): void {
    const connections = this.#open.get(id)?.connections;
    if (connections?.delete(connection) && connections.size === 0) this.#open.delete(id);
  }

  leaveAll(connection: Connection): void {
    for (const id of [...this.#open.keys()]) this.leave(id, connection);
  }

  hasOwner(id: string): boolean {
    const open = this.#open.get(id);
    return [...(open?.connections ?? [])].some(({ principal }) => principal.user.id === open?.conversation.ownerId);
  }

  /** After anyone's rights have changed. */
  recheck(): void {
    for (const id of [...this.#open.keys()]) this.#entitled(id);
  }

  turnChanged(conversation: string, turn: string, change: TurnChange): void {
    for (const { peer } of this.#entitled(conversation)) peer.emit('turn.changed', { conversation, turn, change });
  }

  /** Tells how a conversation now stands, or that it is gone. `before` is for those who could read it until now. */
  async announce(before: StoredConversation): Promise<void> {
    const { db, keyring, connections } = this.#relay;
    const { id } = before;
    const conversation = await lookUpConversation(db, id);
    const open = this.#open.get(id);
    if (open && conversation) {
      open.conversation = conversation;
      for (const { peer, principal } of this.#entitled(id))
        peer.emit('conversation.changed', describeConversation(keyring, principal, conversation));
    } else this.close(id);
    connections.listChangedFor(
      'conversations',
      (reader) => reads(reader, before) || reads(reader, conversation ?? before),
    );
  }

  /** For all who have it open. */
  close(id: string): void {
    for (const connection of [...(this.#open.get(id)?.connections ?? [])]) this.#close(id, connection);
  }

  /** Closes it for those who may no longer read it, and gives the rest. */
  #entitled(id: string): Connection[] {
    const open = this.#open.get(id);
    if (!open) return [];
    for (const connection of [...open.connections])
      if (!reads(connection.principal, open.conversation)) this.#close(id, connection);
    return [...open.connections];
  }

  #close(conversation: string, connection: Connection): void {
    this.leave(conversation, connection);
    connection.peer.emit('conversation.closed', { conversation });
  }
}
