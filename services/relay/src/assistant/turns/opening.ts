/** Storing a question, in its conversation or a new one. */
import { ASSISTANT, newId, PtylineError, type Conversation, type Turn } from '@ptyline/protocol';
import { and, desc, eq } from 'drizzle-orm';
import type { Principal } from '../../access/principal.ts';
import { loadAgent } from '../../agents/directory.ts';
import type { AuditLog, Named } from '../../audit/log.ts';
import type { Relay } from '../../relay.ts';
import { conversations, turns } from '../../store/conversation-schema.ts';
import type { Db } from '../../store/store.ts';
import {
  describeTurn,
  seal,
  sealWords,
  selectConversations,
  type StoredConversation,
} from '../conversations/records.ts';
import { startOf } from '../conversations/titles.ts';
import { ensureAssistant, placeAssistant } from '../identity.ts';
import { takenOut } from './mandate.ts';

export interface Question {
  question: string;
  attachment?: { label: string; text: string } | undefined;
  /** The output offset of the command that it is about. */
  command?: number | undefined;
  /** These two become the conversation's. */
  mode?: Conversation['mode'] | undefined;
  model?: string | null | undefined;
  /** The turn that this one repeats, which the model is not shown. */
  repeats?: string | undefined;
}

/** A conversation, or what a new one is about. A `terminal` one is made only if the asker has none there. */
export type Where = ({ id: string } | { origin: Conversation['origin'] }) & { workspace: Named; session: Named | null };

export interface Opened {
  conversation: StoredConversation;
  turn: Turn;
  /** Counts from 0. */
  position: number;
  assistant: Principal;
}

/** `tx` must come from `change`. `known` is the asker's assistant, if that is at hand. */
export async function openTurn(
  tx: Db,
  { keyring, audit, cluster: { id: node } }: Relay,
  asker: Principal,
  where: Where,
  asked: Question & { defaultModel: string },
  known: Principal | undefined,
): Promise<Opened> {
  const assistant = known?.roles.has(where.workspace.id) ? known : await admit(tx, audit, asker, where.workspace);
  const now = new Date();
  let [earlier, position] = await continued(tx, asker, where);
  if (!('id' in where) && (!earlier || position >= ASSISTANT.turns)) {
    const { origin, workspace, session } = where;
    const row = {
      ...{ id: newId('c'), ownerId: asker.user.id, workspaceId: workspace.id, sessionId: session?.id ?? null },
      ...{ sources: session ? [session.id] : [], sealedTitle: seal(keyring, startOf(asked.question)), namedBy: null },
      ...{ shared: false, origin, mode: 'answer' as const, model: null, createdAt: now, updatedAt: now },
    };
    await tx.insert(conversations).values(row);
    [earlier, position] = [{ ...row, owner: asker.actor, workspace, session, answering: false }, 0];
  }
  if (!earlier) throw new PtylineError('not_found', 'This conversation was deleted. Start another.');
  if (earlier.answering)
    throw new PtylineError(
      'conflict',
      'The assistant is still answering in this conversation. Wait, or stop it first.',
    );
  if (position >= ASSISTANT.turns)
    throw new PtylineError('too_large', `A conversation has at most ${ASSISTANT.turns} questions. Start another.`);

  const { question, attachment, command = null, mode = earlier.mode, model = earlier.model } = asked;
  await tx.update(conversations).set({ mode, model, updatedAt: now }).where(eq(conversations.id, earlier.id));
  const attached = attachment ? { label: attachment.label, characters: attachment.text.length } : null;
  const row = {
    ...{ id: newId('q'), conversationId: earlier.id, position, status: 'answering' as const, node, command },
    sealedWords: sealWords(keyring, { question, attachment: attached, error: null, suggestion: null }),
    sealedAttachment: attachment ? seal(keyring, attachment.text) : null,
    ...{ model: model ?? asked.defaultModel, inputTokens: null, outputTokens: null, askedAt: now, endedAt: null },
  };
  await tx.insert(turns).values(row);
  const conversation = { ...earlier, mode, model, updatedAt: now, answering: true };
  return { conversation, turn: describeTurn(keyring, row), position, assistant };
}

/** The asker's assistant, which is made and given its first policy here if need be. */
async function admit(tx: Db, audit: AuditLog, { user }: Principal, workspace: Named): Promise<Principal> {
  const agent = await ensureAssistant(tx, audit, user);
  await placeAssistant(tx, agent, workspace.id);
  const assistant = await loadAgent(tx, agent.id);
  if (!assistant?.roles.has(workspace.id)) throw takenOut(agent, workspace);
  return assistant;
}

/** The conversation that is meant, if it exists, and how many turns it has. */
async function continued(tx: Db, asker: Principal, where: Where): Promise<[StoredConversation | undefined, number]> {
  if (!('id' in where) && where.origin === 'chat') return [undefined, 0];
  const [conversation] = await selectConversations(
    tx,
    'id' in where ? eq(conversations.id, where.id) : inTerminal(asker, where.workspace, where.session),
    1,
  );
  if (!conversation) return [undefined, 0];
  const [last] = await tx
    .select({ position: turns.position })
    .from(turns)
    .where(eq(turns.conversationId, conversation.id))
    .orderBy(desc(turns.position))
    .limit(1);
  return [conversation, (last?.position ?? -1) + 1];
}

function inTerminal({ user }: Principal, workspace: Named, session: Named | null): ReturnType<typeof and> {
  return and(
    eq(conversations.origin, 'terminal'),
    eq(conversations.ownerId, user.id),
    eq(conversations.workspaceId, workspace.id),
    eq(conversations.sessionId, session?.id ?? ''),
  );
}
