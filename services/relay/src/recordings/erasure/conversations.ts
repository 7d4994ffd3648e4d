/** Erasure from the assistant's conversations: questions, answers, steps, and what was sent to the provider. */
import type { Turn } from '@ptyline/protocol';
import type { Eraser } from '@ptyline/recording/erasing';
import { and, eq, gte, or, sql } from 'drizzle-orm';
import { forgetSent } from '../../assistant/conversations/forgetting.ts';
import {
  lookUpConversation,
  putParts,
  seal,
  sealWords,
  selectConversations,
  selectTurns,
  unseal,
} from '../../assistant/conversations/records.ts';
import { startOf } from '../../assistant/conversations/titles.ts';
import type { Relay } from '../../relay.ts';
import { storableTime } from '../../store/columns.ts';
import { conversations, sentRequests, turns } from '../../store/conversation-schema.ts';
import type { Order } from './order.ts';

const ERASED = '[erased]';

type Rewrite = (text: string) => string;

/** Gives the ids of the conversations that it looked at. An answer in progress there is stopped first. */
export async function eraseFromConversations(relay: Relay, order: Order, eraser: Eraser): Promise<string[]> {
  const { db, assistant } = relay;
  const reached = await selectConversations(
    db,
    or(
      sql`${conversations.sources} && array(select json_array_elements_text(${JSON.stringify(order.sessions)}::text::json))`,
      order.whole ? eq(conversations.workspaceId, order.workspace.id) : undefined,
    ),
  );
  for (const conversation of reached) {
    await assistant.stopIn([conversation.id]);
    await assistant.readers.inOrder(conversation.id, () => eraseFrom(relay, conversation.id, eraser));
  }
  return reached.map(({ id }) => id);
}

async function eraseFrom(relay: Relay, id: string, eraser: Eraser): Promise<void> {
  const { db, keyring, assistant } = relay;
  const conversation = await lookUpConversation(db, id);
  if (!conversation) return;
  const { what, masks } = eraser;
  const own = eq(turns.conversationId, conversation.id);
  // A screen wraps a long text over several lines.
  const withoutText: Rewrite = (text) => (masks ? eraser.lines(masks.apply(text).split('\n')).join('\n') : text);
  const before = await selectTurns(db, keyring, own);
  // Any later request may have had the stretch's output in it.
  if ('from' in what) await forgetSent(db, keyring, and(own, gte(turns.endedAt, storableTime(what.from))));

  let [title, first] = [withoutText(unseal(keyring, conversation.sealedTitle)), ''];
  for (const [index, turn] of (await selectTurns(db, keyring, own)).entries()) {
    const within = 'from' in what && Date.parse(turn.askedAt) <= what.to && Date.parse(turn.endedAt ?? '') >= what.from;
    const erased = rewritten(turn, within ? () => ERASED : withoutText);
    if (index === 0) first = erased.question;
    if (masks) await eraseFromSent(relay, turn.id, withoutText);
    if (JSON.stringify(erased) === JSON.stringify(before[index])) continue;
    // A title that nobody chose may have part of what was erased.
    if (conversation.namedBy !== 'owner') title = startOf(first);
    await putParts(db, keyring, turn.id, [...erased.parts.entries()]);
    await db
      .update(turns)
      .set({ sealedWords: sealWords(keyring, erased) })
      .where(eq(turns.id, turn.id));
    assistant.readers.turnChanged(conversation.id, turn.id, { type: 'turn', turn: erased });
  }
  if (title === unseal(keyring, conversation.sealedTitle)) return;
  await db
    .update(conversations)
    .set({ sealedTitle: seal(keyring, title) })
    .where(eq(conversations.id, conversation.id));
  await assistant.readers.announce(conversation);
}

function rewritten(turn: Turn, rewrite: Rewrite): Turn {
  const { question, attachment, error, suggestion, parts } = turn;
  return {
    ...turn,
    question: rewrite(question),
    attachment: attachment && { ...attachment, label: rewrite(attachment.label) },
    error: error && { ...error, message: rewrite(error.message) },
    suggestion: suggestion && rewrite(suggestion) === suggestion ? suggestion : null,
    parts: parts.map((part) =>
      part.type === 'step'
        ? { ...part, subject: rewrite(part.subject), result: part.result && rewrite(part.result) }
        : { ...part, text: rewrite(part.text) },
    ),
  };
}

async function eraseFromSent({ db, keyring }: Relay, id: string, rewrite: Rewrite): Promise<void> {
  const [row] = await db.select({ sealed: turns.sealedAttachment }).from(turns).where(eq(turns.id, id));
  const attachment = row?.sealed ? unseal<string>(keyring, row.sealed) : '';
  const kept = rewrite(attachment);
  if (kept !== attachment)
    await db
      .update(turns)
      .set({ sealedAttachment: seal(keyring, kept) })
      .where(eq(turns.id, id));

  for (const { position, sealed } of await db.select().from(sentRequests).where(eq(sentRequests.turnId, id))) {
    const body = JSON.parse(unseal<string>(keyring, sealed)) as unknown;
    const erased = JSON.stringify(body, (_, value: unknown) => (typeof value === 'string' ? rewrite(value) : value));
    if (erased === JSON.stringify(body)) continue;
    await db
      .update(sentRequests)
      .set({ sealed: seal(keyring, erased) })
      .where(and(eq(sentRequests.turnId, id), eq(sentRequests.position, position)));
  }
}
