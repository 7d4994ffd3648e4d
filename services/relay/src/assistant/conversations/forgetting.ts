/** What was sent to the provider is a copy of terminal text, and goes when that does. */
import { ASSISTANT, type TurnPart } from '@ptyline/protocol';
import { and, arrayContains, eq, exists, isNotNull, or, sql, type SQL } from 'drizzle-orm';
import { forgetAnswers } from '../../idempotency.ts';
import type { Keyring } from '../../keyring.ts';
import { conversations, sentRequests, turns } from '../../store/conversation-schema.ts';
import { workspaces } from '../../store/schema.ts';
import type { Db } from '../../store/store.ts';
import { putParts, selectTurns } from './records.ts';

/** Of these turns, drops the requests, the attachment and what each step read. Questions and answers stay. */
export async function forgetSent(db: Db, keyring: Keyring, which: SQL | undefined): Promise<void> {
  const requests = db.select({ id: sentRequests.turnId }).from(sentRequests).where(eq(sentRequests.turnId, turns.id));
  const kept = await db
    .select({ id: turns.id })
    .from(turns)
    .innerJoin(conversations, eq(conversations.id, turns.conversationId))
    .innerJoin(workspaces, eq(workspaces.id, conversations.workspaceId))
    .where(and(which, or(isNotNull(turns.sealedAttachment), exists(requests))));
  for (const { id } of kept) {
    const [turn] = await selectTurns(db, keyring, eq(turns.id, id));
    const steps = (turn?.parts ?? []).flatMap((part, index): [number, TurnPart][] =>
      part.type === 'step' ? [[index, { ...part, result: null }]] : [],
    );
    await putParts(db, keyring, id, steps);
    await db.update(turns).set({ sealedAttachment: null }).where(eq(turns.id, id));
    await db.delete(sentRequests).where(eq(sentRequests.turnId, id));
  }
  // The answer to `turn.stop` has the steps' results.
  await forgetAnswers(
    db,
    keyring,
    kept.map(({ id }) => id),
  );
}

/** For a recording that is being deleted. */
export function forgetSession(db: Db, keyring: Keyring, sessionId: string): Promise<void> {
  return forgetSent(db, keyring, arrayContains(conversations.sources, [sessionId]));
}

/** This also covers the sessions that are still running, or were never recorded. */
export function expireSent(db: Db, keyring: Keyring): Promise<void> {
  const days = sql`least(${workspaces.retentionDays}, ${sql.raw(String(ASSISTANT.sentDays))})`;
  return forgetSent(db, keyring, sql`${turns.endedAt} + make_interval(days => ${days}) < now()`);
}

/** With the copies of their questions and titles that are kept for a repeated call. */
export async function dropConversations(db: Db, keyring: Keyring, which: SQL | undefined): Promise<void> {
  const dropped = await db.delete(conversations).where(which).returning({ id: conversations.id });
  await forgetAnswers(
    db,
    keyring,
    dropped.map(({ id }) => id),
  );
}

/** For a user who is being removed. Nobody could read these again, whereas what they shared stays with its workspace. */
export function dropPrivateConversations(db: Db, keyring: Keyring, ownerId: string): Promise<void> {
  return dropConversations(db, keyring, and(eq(conversations.ownerId, ownerId), eq(conversations.shared, false)));
}
