import { PtylineError, type Turn } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import type { Principal } from '../../access/principal.ts';
import { Concealed } from '../../access/rights.ts';
import type { Scope } from '../../audit/log.ts';
import type { Relay } from '../../relay.ts';
import { turns } from '../../store/conversation-schema.ts';
import type { Db } from '../../store/store.ts';
import { lookUpConversation, reads, selectTurns, type StoredConversation } from './records.ts';

export function scopeOfConversation({ workspace, session, ownerId }: StoredConversation): Scope {
  return { workspace, session: session ?? undefined, subjectId: ownerId };
}

/** One that the caller may not read is "not found". `scope` gets it all the same, so that its owner sees the refusal. */
export async function findConversation(
  db: Db,
  principal: Principal,
  id: string,
  scope: Scope = {},
): Promise<StoredConversation> {
  const conversation = await lookUpConversation(db, id);
  if (conversation) Object.assign(scope, scopeOfConversation(conversation));
  if (conversation && reads(principal, conversation)) return conversation;
  throw new Concealed(`There is no conversation "${id}" that you can see.`);
}

export async function findTurn(
  { db, keyring }: Relay,
  principal: Principal,
  id: string,
  scope: Scope = {},
): Promise<{ turn: Turn; conversation: StoredConversation }> {
  const [turn] = await selectTurns(db, keyring, eq(turns.id, id));
  const conversation = turn && (await lookUpConversation(db, turn.conversation));
  if (conversation) Object.assign(scope, scopeOfConversation(conversation));
  if (turn && conversation && reads(principal, conversation)) return { turn, conversation };
  throw new Concealed(`There is no turn "${id}" that you can see.`);
}

export function mustOwn({ user }: Principal, conversation: StoredConversation): StoredConversation {
  if (conversation.ownerId === user.id) return conversation;
  throw new PtylineError(
    'forbidden',
    `This conversation is ${conversation.owner.name}'s, so you can only read it. Start one of your own.`,
  );
}
