/** Conversations and turns as they are stored, and as one caller sees them. */
import type { Conversation, Turn, TurnPart } from '@ptyline/protocol';
import { and, asc, desc, eq, getTableColumns, inArray, or, sql, type SQL } from 'drizzle-orm';
import { actorOf, type Principal } from '../../access/principal.ts';
import type { Named } from '../../audit/log.ts';
import type { Keyring } from '../../keyring.ts';
import { conversations, turnParts, turns } from '../../store/conversation-schema.ts';
import { sessions, users, workspaces } from '../../store/schema.ts';
import type { Db } from '../../store/store.ts';

export type StoredConversation = typeof conversations.$inferSelect & {
  owner: Named;
  workspace: Named;
  session: Named | null;
  answering: boolean;
};
export type TurnRow = typeof turns.$inferSelect;
export type Words = Pick<Turn, 'question' | 'attachment' | 'error' | 'suggestion'>;

export const seal = (keyring: Keyring, value: unknown): string => keyring.seal(JSON.stringify(value));
export const unseal = <T>(keyring: Keyring, sealed: string): T => JSON.parse(keyring.unseal(sealed)) as T;

/** The latest first. */
export async function selectConversations(
  db: Db,
  where: SQL | undefined,
  limit: number = Number.MAX_SAFE_INTEGER,
): Promise<StoredConversation[]> {
  const rows = await db
    .select({
      row: conversations,
      owner: { id: users.id, name: users.name },
      workspace: { id: workspaces.id, name: workspaces.name },
      session: { id: sessions.id, name: sessions.name },
      answering: sql<boolean>`exists (select from ${turns} where ${turns.conversationId} = ${conversations.id} and ${turns.status} = 'answering')`,
    })
    .from(conversations)
    .innerJoin(users, eq(users.id, conversations.ownerId))
    .innerJoin(workspaces, eq(workspaces.id, conversations.workspaceId))
    .leftJoin(sessions, eq(sessions.id, conversations.sessionId))
    .where(where)
    .orderBy(desc(conversations.updatedAt), desc(conversations.id))
    .limit(limit);
  return rows.map(({ row, ...rest }) => ({ ...row, ...rest }));
}

export async function lookUpConversation(db: Db, id: string): Promise<StoredConversation | undefined> {
  return (await selectConversations(db, eq(conversations.id, id)))[0];
}

export type Readership = Pick<StoredConversation, 'ownerId' | 'workspaceId' | 'shared'>;

/** No admin role counts for anything here. */
export function reads({ user, agent, roles }: Principal, { ownerId, workspaceId, shared }: Readership): boolean {
  return !agent && roles.has(workspaceId) && (shared || ownerId === user.id);
}

/** The same, for a query. */
export function readBy({ user, roles }: Principal): SQL | undefined {
  return and(
    inArray(conversations.workspaceId, [...roles.keys()]),
    or(eq(conversations.shared, true), eq(conversations.ownerId, user.id)),
  );
}

export function describeConversation(keyring: Keyring, reader: Principal, stored: StoredConversation): Conversation {
  const { id, workspace, session, owner, shared, origin, mode, model, answering } = stored;
  return {
    ...{ id, title: unseal(keyring, stored.sealedTitle), workspace, session },
    ...{ owner: actorOf(owner), mine: owner.id === reader.user.id },
    ...{ shared, origin, mode, model, answering },
    createdAt: stored.createdAt.toISOString(),
    updatedAt: stored.updatedAt.toISOString(),
  };
}

/** In order. One statement reads them with their parts, so a turn that has ended has all of its own. */
export async function selectTurns(db: Db, keyring: Keyring, where: SQL | undefined): Promise<Turn[]> {
  const { sealedAttachment: _long, ...columns } = getTableColumns(turns);
  const rows = await db
    .select({ row: columns, part: turnParts.sealed })
    .from(turns)
    .leftJoin(turnParts, eq(turnParts.turnId, turns.id))
    .where(where)
    .orderBy(asc(turns.conversationId), asc(turns.position), asc(turnParts.position));
  const found = new Map<string, Turn>();
  for (const { row, part } of rows) {
    const turn = found.get(row.id) ?? describeTurn(keyring, row);
    found.set(row.id, turn);
    if (part) turn.parts.push(unseal(keyring, part));
  }
  return [...found.values()];
}

/** With no parts yet. */
export function describeTurn(keyring: Keyring, row: Omit<TurnRow, 'sealedAttachment'>): Turn {
  return {
    ...{ id: row.id, conversation: row.conversationId, status: row.status, parts: [], model: row.model },
    ...unseal<Words>(keyring, row.sealedWords),
    tokens: { input: row.inputTokens, output: row.outputTokens },
    askedAt: row.askedAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

export function sealWords(keyring: Keyring, { question, attachment, error, suggestion }: Words): string {
  return seal(keyring, { question, attachment, error, suggestion });
}

/** Each is given with its position. */
export async function putParts(db: Db, keyring: Keyring, turnId: string, parts: [number, TurnPart][]): Promise<void> {
  if (parts.length === 0) return;
  await db
    .insert(turnParts)
    .values(parts.map(([position, part]) => ({ turnId, position, sealed: seal(keyring, part) })))
    .onConflictDoUpdate({ target: [turnParts.turnId, turnParts.position], set: { sealed: sql`excluded.sealed` } });
}

/** Stores how a turn ended. False if it had ended already, or is gone. */
export function putEnding(db: Db, keyring: Keyring, turn: Turn): Promise<boolean> {
  const { id, status, tokens, parts } = turn;
  return db.transaction(async (tx) => {
    const ended = await tx
      .update(turns)
      .set({
        status,
        sealedWords: sealWords(keyring, turn),
        inputTokens: tokens.input,
        outputTokens: tokens.output,
        endedAt: new Date(turn.endedAt ?? Date.now()),
      })
      .where(and(eq(turns.id, id), eq(turns.status, 'answering')))
      .returning({ id: turns.id });
    if (ended.length > 0) await putParts(tx, keyring, id, [...parts.entries()]);
    return ended.length > 0;
  });
}

/** The parts of a turn that has ended, in which no step can still be going. */
export function settled(parts: TurnPart[]): TurnPart[] {
  const going = ['running', 'awaiting_approval', 'awaiting_control'];
  return parts.map((part) =>
    part.type === 'step' && going.includes(part.status) ? { ...part, status: 'stopped' } : part,
  );
}
