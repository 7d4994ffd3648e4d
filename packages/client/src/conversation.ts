import {
  changedTurn,
  hasCode,
  PtylineError,
  toPtylineError,
  type Conversation,
  type Events,
  type Turn,
} from '@ptyline/protocol';
import type { Client } from './client.ts';

export interface Thread {
  conversation: Conversation;
  turns: Turn[];
}

export interface ThreadFollower {
  changed(thread: Thread): void;
  /** It cannot be read, or no longer can. Nothing follows. */
  ended(error: PtylineError): void;
}

/** Keeps up with a conversation, through lost links too. Gives the function that stops. */
export function followConversation(client: Client, conversation: string, follower: ThreadFollower): () => void {
  let thread: Thread | null = null;
  /** Changes that have overtaken the answer to `conversation.open`, which they come after. */
  let early: ((thread: Thread) => Thread)[] = [];
  let following = true;

  const apply = (change: (thread: Thread) => Thread): void =>
    thread ? follower.changed((thread = change(thread))) : void early.push(change);

  function end(error: PtylineError): void {
    if (following) follower.ended(error);
    stop();
  }

  async function open(): Promise<void> {
    const { peer } = client;
    [thread, early] = [null, []];
    try {
      const opened = await client.call('conversation.open', { conversation });
      if (following && peer === client.peer)
        follower.changed((thread = early.reduce<Thread>((before, change) => change(before), opened)));
    } catch (error) {
      if (peer === client.peer && !hasCode(error, 'disconnected')) end(toPtylineError(error));
    }
  }

  const listeners = [
    client.on('state', (state) => {
      if (state.status === 'online') void open();
      if (state.status === 'closed') end(state.error ?? new PtylineError('disconnected', 'The connection is closed.'));
    }),
    client.on('turn.changed', (event) => event.conversation === conversation && apply((old) => withTurn(old, event))),
    client.on(
      'conversation.changed',
      (changed) => changed.id === conversation && apply((old) => ({ ...old, conversation: changed })),
    ),
    client.on(
      'conversation.closed',
      (event) =>
        event.conversation === conversation &&
        end(new PtylineError('not_found', 'The conversation was deleted, or you may no longer read it.')),
    ),
  ];

  function stop(): void {
    if (following && client.peer) client.call('conversation.close', { conversation }).catch(() => undefined);
    following = false;
    for (const remove of listeners) remove();
  }

  if (client.peer) void open();
  return stop;
}

function withTurn({ conversation, turns }: Thread, { turn: id, change }: Events['turn.changed']): Thread {
  const started = change.type === 'turn' && !turns.some((turn) => turn.id === id);
  return {
    conversation,
    turns: started ? [...turns, change.turn] : turns.map((turn) => (turn.id === id ? changedTurn(turn, change) : turn)),
  };
}
