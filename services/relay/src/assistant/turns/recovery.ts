import { and, eq, inArray, isNotNull, type SQL } from 'drizzle-orm';
import { selectApprovals } from '../../approvals/records.ts';
import type { Relay } from '../../relay.ts';
import { conversations, turns } from '../../store/conversation-schema.ts';
import { agents, approvals } from '../../store/schema.ts';
import type { Db } from '../../store/store.ts';
import { putEnding, selectTurns, settled } from '../conversations/records.ts';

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

/** Labels the turns that were being answered by processes which are `gone`, and withdraws what they had asked for. */
export async function interruptTurns(relay: Relay, gone: SQL): Promise<void> {
  const { db, keyring } = relay;
  const cut = await selectTurns(db, keyring, and(eq(turns.status, 'answering'), gone));
  for (const turn of cut) {
    const parts = settled(turn.parts);
    await putEnding(db, keyring, { ...turn, parts, status: 'interrupted', endedAt: new Date().toISOString() });
  }
  // An approval is stored before the step that names it, so the steps do not tell of them all.
  const named = cut.flatMap(({ parts }) => parts.flatMap((part) => (part.type === 'step' && part.approval) || []));
  const assistants = db.select({ id: agents.id }).from(agents).where(eq(agents.assistant, true));
  for (const open of await selectApprovals(db, isNotNull(approvals.sealedCall), inArray(approvals.agentId, assistants)))
    if (named.includes(open.id) || (await isIdleAssistant(db, open.agentId)))
      await relay.approvals.end(open, 'withdrawn', RELAY_STOPPED);
}
