import type { Turn } from '@ptyline/protocol';
import { and, eq, inArray, isNotNull } from 'drizzle-orm';
import { selectApprovals } from '../../approvals/records.ts';
import type { Relay } from '../../relay.ts';
import { conversations, turns } from '../../store/conversation-schema.ts';
import { agents, approvals } from '../../store/schema.ts';
import type { Db } from '../../store/store.ts';
import { lookUpConversation, putEnding, selectTurns, settled } from '../conversations/records.ts';
import { STOP } from './endings.ts';

export const RELAY_STOPPED = 'The relay stopped while the assistant waited for it.';

/** True for an assistant that is answering nobody, and so has no use for control or for an approval. */
export async function isIdleAssistant(db: Db, agentId: string): Promise<boolean> {
  if ((await db.$count(agents, and(eq(agents.id, agentId), eq(agents.assistant, true)))) === 0) return false;
  const [busy] = await db
    .select({ id: turns.id })
    .from(turns)
    .innerJoin(conversations, eq(conversations.id, turns.conversationId))
    .innerJoin(agents, eq(agents.ownerId, conversations.ownerId))
    .where(and(eq(agents.id, agentId), eq(turns.status, 'answering')))
    .limit(1);
  return !busy;
}

/** Each node has this lock while it lives. */
export const lockOfNode = (node: string): string => `node ${node}`;

/** The processes that were answering, and of which neither Redis nor the database has any sign now. */
export async function goneNodes({ db, cluster, driver }: Relay): Promise<string[]> {
  const gone: string[] = [];
  for (const { node } of await db.selectDistinct({ node: turns.node }).from(turns).where(eq(turns.status, 'answering')))
    if (!cluster.others.includes(node) && !(await driver.locks.isHeld(lockOfNode(node)))) gone.push(node);
  return gone;
}

/** Labels the turns that were being answered by processes which are `gone`, and withdraws what they had asked for. */
export async function interruptTurns(relay: Relay, gone: string[]): Promise<void> {
  const { db, keyring, bulletins } = relay;
  const cut = await selectTurns(db, keyring, and(eq(turns.status, 'answering'), inArray(turns.node, gone)));
  for (const turn of cut) await interrupt(relay, turn);
  // A node that was only frozen must not go on with them.
  if (cut.length > 0)
    await bulletins.tellOthers(
      STOP,
      cut.map(({ id }) => id),
    );
  // An approval is stored before the step that names it, so the steps do not tell of them all.
  const named = cut.flatMap(({ parts }) => parts.flatMap((part) => (part.type === 'step' && part.approval) || []));
  const assistants = db.select({ id: agents.id }).from(agents).where(eq(agents.assistant, true));
  for (const open of await selectApprovals(db, isNotNull(approvals.sealedCall), inArray(approvals.agentId, assistants)))
    if (named.includes(open.id) || (await isIdleAssistant(db, open.agentId)))
      await relay.approvals.end(open, 'withdrawn', RELAY_STOPPED);
}

function interrupt({ db, keyring, assistant: { readers } }: Relay, cut: Turn): Promise<void> {
  const turn: Turn = { ...cut, parts: settled(cut.parts), status: 'interrupted', endedAt: new Date().toISOString() };
  return readers.inOrder(turn.conversation, async () => {
    const conversation = (await putEnding(db, keyring, turn)) && (await lookUpConversation(db, turn.conversation));
    if (!conversation) return;
    readers.turnChanged(conversation.id, turn.id, { type: 'turn', turn });
    await readers.announce(conversation);
  });
}
