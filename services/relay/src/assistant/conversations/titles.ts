import { answerOf } from '@ptyline/protocol';
import { and, eq, isNull } from 'drizzle-orm';
import { masksIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { conversations } from '../../store/conversation-schema.ts';
import { fitted } from '../context/budget.ts';
import { cleaned, DATA_RULE, fenced } from '../context/data.ts';
import type { Transcript } from '../turns/transcript.ts';
import { seal, type StoredConversation } from './records.ts';

/** Characters in a title that nobody chose. */
const LONGEST = 60;
/** Tokens of the question, and of the answer, from which one is made. */
const SHOWN = 300;
const SYSTEM = `Write a title of at most six words for this conversation, in the language of its question. Reply with the title alone. ${DATA_RULE}`;

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ').trim() || 'Untitled';
}

export function startOf(text: string): string {
  const characters = [...oneLine(text)];
  if (characters.length <= LONGEST) return characters.join('');
  return `${characters
    .slice(0, LONGEST)
    .join('')
    .replace(/ \S{0,15}$/, '')}…`;
}

/** Has the model name a conversation after one of its turns, unless its owner does so first. */
export async function entitle(
  { db, keyring, models, assistant }: Relay,
  conversation: StoredConversation,
  transcript: Transcript,
  signal: AbortSignal,
): Promise<void> {
  const { id, ownerId: userId, workspaceId } = conversation;
  const { turn } = transcript;
  const masks = await masksIn(db, keyring, workspaceId);
  const shown = (source: string, text: string): string => fenced(source, fitted(cleaned(masks, text), SHOWN, 1));
  const content = `${shown('question', turn.question)}\n\n${shown('answer', answerOf(turn))}`;
  const step = { userId, workspaceId, model: turn.model, system: SYSTEM, signal };
  let reply = '';
  for await (const event of models.stream({ ...step, messages: [{ role: 'user', content }] })) {
    if (event.type === 'sent') await transcript.sent(event);
    if (event.type === 'text' && (reply += event.text).length > 20 * LONGEST) break;
  }
  const title = (reply.trim().split('\n')[0] ?? '').replace(/^[\s#*"'“`]*(title\**:)?[\s*"'“`]*|[\s*"'”`.]+$/gi, '');
  if (title === '') return;
  await assistant.readers.inOrder(id, async () => {
    await db
      .update(conversations)
      .set({ sealedTitle: seal(keyring, startOf(title)), namedBy: 'model' })
      .where(and(eq(conversations.id, id), isNull(conversations.namedBy)));
    await assistant.readers.announce(conversation);
  });
}
