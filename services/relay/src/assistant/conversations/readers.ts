import { ASSISTANT, changedTurn, PtylineError, type Turn, type TurnChange } from '@ptyline/protocol';
import { eq, type SQL } from 'drizzle-orm';
import { topic } from '../../cluster/topic.ts';
import { Queues } from '../../queues.ts';
import type { Relay } from '../../relay.ts';
import { turns } from '../../store/conversation-schema.ts';
import type { Connection } from '../../transport/connection.ts';
import { changesTo } from './difference.ts';
import {
  describeConversation,
  lookUpConversation,
  reads,
  selectTurns,
  type Readership,
  type StoredConversation,
} from './records.ts';

/** A turn has been stored further. One that is lost only delays, since `ANNOUNCED` follows at the turn's end. */
const PROGRESS = topic<{ conversation: string; turn: string }>('turn.progress');
const ANNOUNCED = topic<Readership & { id: string }>('conversation');

interface Open {
  conversation: StoredConversation;
  connections: Set<Connection>;
  /** Its turns as those sockets have them. Only with other nodes, whose changes are found by comparing. */
  told: Map<string, Turn> | null;
}

/** The sockets that have each conversation open, and telling them what happens there. */
export class Readers {
  readonly #relay: Relay;
  readonly #open = new Map<string, Open>();
  readonly #work = new Queues();
  /** Turns that are about to be read again. */
  readonly #behind = new Set<string>();

  constructor(relay: Relay) {
    this.#relay = relay;
    relay.cluster.on(PROGRESS, ({ conversation, turn }) => {
      if (!this.#open.has(conversation) || this.#behind.has(turn)) return;
      this.#behind.add(turn);
      const read = (): Promise<void> => (this.#behind.delete(turn), this.#catchUp(conversation, eq(turns.id, turn)));
      this.inOrder(conversation, read).catch(() => undefined);
    });
    const follow = (before: Readership & { id: string }): Promise<void> =>
      this.inOrder(before.id, async () => {
        await this.#catchUp(before.id, eq(turns.conversationId, before.id));
        await this.#announce(before);
      });
    relay.bulletins.on(ANNOUNCED, follow);
    relay.bulletins.onRecheck(() => Promise.all([...this.#open.values()].map((open) => follow(open.conversation))));
  }

  /**
   * Whatever stores a change and tells of it goes through here, and so does reading a conversation in order to join it.
   * That is how a reader gets each change once.
   */
  inOrder<T>(id: string, work: () => Promise<T>): Promise<T> {
    return this.#work.run(work, id);
  }

  /** `all` are the turns that it is being given. */
  join(conversation: StoredConversation, connection: Connection, all: Turn[]): void {
    const connections = this.#open.get(conversation.id)?.connections ?? new Set();
    const others = [...this.#open.values()].filter((each) => each.connections.has(connection)).length;
    if (others >= ASSISTANT.open && !connections.has(connection))
      throw new PtylineError('busy', `One connection has at most ${ASSISTANT.open} conversations open. Close one.`);
    this.#tellUpTo(conversation.id, all);
    const told = this.#relay.cluster.shared ? new Map(all.map((turn) => [turn.id, turn])) : null;
    if (connection.peer.open)
      this.#open.set(conversation.id, { conversation, connections: connections.add(connection), told });
  }

  leave(id: string, connection: Connection): void {
    const connections = this.#open.get(id)?.connections;
    if (connections?.delete(connection) && connections.size === 0) this.#open.delete(id);
  }

  leaveAll(connection: Connection): void {
    for (const id of [...this.#open.keys()]) this.leave(id, connection);
  }

  /** The ids of the conversations that their owners have open here. */
  get watched(): string[] {
    return [...this.#open.values()]
      .filter(({ conversation, connections }) =>
        [...connections].some(({ principal }) => principal.user.id === conversation.ownerId),
      )
      .map(({ conversation }) => conversation.id);
  }

  /** After anyone's rights have changed. */
  recheck(): void {
    for (const id of [...this.#open.keys()]) this.#entitled(id);
  }

  turnChanged(conversation: string, turn: string, change: TurnChange): void {
    this.#tell(conversation, turn, change);
    this.#relay.cluster.tellOthers(PROGRESS, { conversation, turn });
  }

  /** Tells how a conversation now stands, or that it is gone. `before` is for those who could read it until now. */
  async announce(before: StoredConversation): Promise<void> {
    const { id, ownerId, workspaceId, shared } = before;
    void this.#relay.bulletins.tellOthers(ANNOUNCED, { id, ownerId, workspaceId, shared });
    await this.#announce(before);
  }

  async #announce(before: Readership & { id: string }): Promise<void> {
    const { db, keyring, connections, assistant } = this.#relay;
    const { id } = before;
    assistant.endings.wake();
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

  async #catchUp(id: string, which: SQL): Promise<void> {
    const { db, keyring } = this.#relay;
    if (!this.#open.has(id)) return;
    // Whoever may no longer read it gets nothing that was stored since.
    const [stored, conversation] = [await selectTurns(db, keyring, which), await lookUpConversation(db, id)];
    const open = this.#open.get(id);
    if (open && conversation) open.conversation = conversation;
    this.#tellUpTo(id, stored);
  }

  #tellUpTo(id: string, stored: Turn[]): void {
    const told = this.#open.get(id)?.told;
    if (!told) return;
    for (const turn of stored) for (const change of changesTo(turn, told.get(turn.id))) this.#tell(id, turn.id, change);
  }

  #tell(conversation: string, turn: string, change: TurnChange): void {
    const told = this.#open.get(conversation)?.told;
    const before = change.type === 'turn' ? change.turn : told?.get(turn);
    if (before) told?.set(turn, changedTurn(before, change));
    for (const { peer } of this.#entitled(conversation)) peer.emit('turn.changed', { conversation, turn, change });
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
