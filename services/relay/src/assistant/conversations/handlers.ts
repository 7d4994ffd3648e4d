import type { Output } from '@ptyline/protocol';
import { and, eq, lt } from 'drizzle-orm';
import type { Principal } from '../../access/principal.ts';
import { socketOf, userOf, type Handlers, type Handling } from '../../context.ts';
import { findKnown } from '../../recordings/directory.ts';
import type { Relay } from '../../relay.ts';
import { storableTime } from '../../store/columns.ts';
import { conversations, turns } from '../../store/conversation-schema.ts';
import { findWorkspace } from '../../workspaces/directory.ts';
import { findConversation, mustOwn } from './directory.ts';
import { dropConversations } from './forgetting.ts';
import {
  describeConversation,
  readBy,
  seal,
  selectConversations,
  selectTurns,
  type StoredConversation,
} from './records.ts';
import { oneLine } from './titles.ts';

export function conversationHandlers(relay: Relay): Handlers<'conversation'> {
  const { db, keyring, assistant } = relay;
  const { readers } = assistant;
  const find = (id: string, context: Handling): Promise<StoredConversation> =>
    findConversation(db, userOf(context), id, context.scope);

  async function whole(reader: Principal, conversation: StoredConversation): Promise<Output<'conversation.get'>> {
    const all = await selectTurns(db, keyring, eq(turns.conversationId, conversation.id));
    const answering = all.at(-1)?.status === 'answering';
    return { conversation: describeConversation(keyring, reader, { ...conversation, answering }), turns: all };
  }

  return {
    async 'conversation.list'({ workspace, session, before, limit }, context) {
      const reader = userOf(context);
      const within = workspace === undefined ? null : await findWorkspace(db, reader, workspace, context.scope);
      const about = session === undefined ? null : await findKnown(relay, reader, session, context.scope);
      const wanted = and(
        readBy(reader),
        within ? eq(conversations.workspaceId, within.id) : undefined,
        about ? eq(conversations.sessionId, about.id) : undefined,
        before ? lt(conversations.updatedAt, storableTime(Date.parse(before))) : undefined,
      );
      return (await selectConversations(db, wanted, limit)).map((each) => describeConversation(keyring, reader, each));
    },

    'conversation.get': async ({ conversation }, context) => whole(userOf(context), await find(conversation, context)),

    'conversation.open'({ conversation: id }, context) {
      const connection = socketOf(context, 'conversation.open');
      return readers.inOrder(id, async () => {
        const conversation = await find(id, context);
        const output = await whole(userOf(context), conversation);
        readers.join(conversation, connection, output.turns);
        return output;
      });
    },

    'conversation.close'({ conversation: id }, context) {
      const connection = socketOf(context, 'conversation.close');
      // It follows an `open` that is still being answered.
      return readers.inOrder(id, () => Promise.resolve((readers.leave(id, connection), {})));
    },

    'conversation.update': ({ conversation: id, title, shared, mode, model }, context) =>
      readers.inOrder(id, async () => {
        const before = mustOwn(userOf(context), await find(id, context));
        const changes = {
          ...(title !== undefined && { sealedTitle: seal(keyring, oneLine(title)), namedBy: 'owner' as const }),
          ...(mode !== undefined && { mode }),
          ...(model !== undefined && { model }),
          shared: shared ?? before.shared,
        };
        const output = await context.commit(async (tx) => {
          await tx.update(conversations).set(changes).where(eq(conversations.id, id));
          return describeConversation(keyring, userOf(context), { ...before, ...changes });
        });
        await readers.announce(before);
        return output;
      }),

    async 'conversation.delete'({ conversation: id }, context) {
      const before = mustOwn(userOf(context), await find(id, context));
      await assistant.stopIn([id]);
      return readers.inOrder(id, async () => {
        await context.commit(async (tx) => (await dropConversations(tx, keyring, eq(conversations.id, id)), {}));
        await readers.announce(before);
        return {};
      });
    },
  };
}
