import { and, asc, desc, eq, gt, inArray, isNotNull, sql } from 'drizzle-orm';
import { audit, sessions } from '../store/schema.ts';
import { change, type Db } from '../store/store.ts';
import { actorIn, storeCommands } from './commands.ts';

const PAGE = 1000;

/**
 * Releases before recordings kept a session's name and commands in the audit log alone. This copies them out, before any
 * host connects. A session gets both in one transaction, so one that has a name is done.
 */
export async function upgradeSessions(db: Db): Promise<void> {
  const lastName = db
    .select({ name: audit.sessionName })
    .from(audit)
    .where(eq(audit.sessionId, sessions.id))
    .orderBy(desc(audit.id))
    .limit(1);
  const unnamed = await db
    .select({ id: sessions.id, name: sql<string | null>`${lastName}` })
    .from(sessions)
    .where(and(eq(sessions.name, ''), isNotNull(sessions.hostId)));
  for (const { id, name } of unnamed) {
    if (!name) continue;
    await change(db, async (tx) => {
      // Another node may have done it meanwhile.
      const [named] = await tx
        .update(sessions)
        .set({ name })
        .where(and(eq(sessions.id, id), eq(sessions.name, '')))
        .returning();
      if (named) await copyCommands(tx, { id, name });
    });
  }
}

async function copyCommands(tx: Db, session: { id: string; name: string }): Promise<void> {
  const own = and(eq(audit.sessionId, session.id), inArray(audit.action, ['command.start', 'command.end']));
  for (let after: number | undefined = 0; after !== undefined;) {
    const rows: (typeof audit.$inferSelect)[] = await tx
      .select()
      .from(audit)
      .where(and(own, gt(audit.id, after)))
      .orderBy(asc(audit.id))
      .limit(PAGE);
    await storeCommands(
      tx,
      rows.map((row) => ({
        ...{ id: row.id, action: row.action, outcome: row.outcome, actor: actorIn(row), session },
        details: JSON.parse(row.details) as Record<string, unknown>,
      })),
    );
    after = rows[PAGE - 1]?.id;
  }
}
