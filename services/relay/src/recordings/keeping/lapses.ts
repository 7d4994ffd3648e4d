import { and, desc, eq, isNull } from 'drizzle-orm';
import type { Relay } from '../../relay.ts';
import type { Placed } from '../../sessions/registry.ts';
import { lapses } from '../../store/keeping-schema.ts';
import type { Db } from '../../store/store.ts';

/** A host that was offline for more of them than this is told of the older ones as a single lapse. */
const MOST = 32;

/** Notes that a workspace has turned recording on or off. */
export async function noteSwitch(tx: Db, workspaceId: string, record: boolean): Promise<void> {
  const [own, now] = [eq(lapses.subjectId, workspaceId), Date.now()];
  if (record)
    return void (await tx
      .update(lapses)
      .set({ ended: now })
      .where(and(own, isNull(lapses.ended))));
  const [second, first] = await tx
    .select()
    .from(lapses)
    .where(own)
    .orderBy(desc(lapses.began))
    .offset(MOST - 2);
  if (first && second) {
    await tx.delete(lapses).where(and(own, eq(lapses.began, second.began)));
    await tx
      .update(lapses)
      .set({ ended: second.ended })
      .where(and(own, eq(lapses.began, first.began)));
  }
  await tx
    .insert(lapses)
    .values({ subjectId: workspaceId, began: now })
    .onConflictDoUpdate({ target: [lapses.subjectId, lapses.began], set: { ended: null } });
}

/** After sessions have moved, each `from` a workspace: their hosts and both quotas learn of it. */
export async function keepingMoved(
  relay: Relay,
  moves: { session: Placed; from: Placed['workspace'] }[],
): Promise<void> {
  const { db, links, terms, quota } = relay;
  // A host that is offline has yet to hear of the old workspace's lapses.
  for (const { session, from } of moves.filter((move) => !links.get(move.session.host.id))) {
    for (const { began, ended } of await db.select().from(lapses).where(eq(lapses.subjectId, from.id)))
      await db
        .insert(lapses)
        .values({ subjectId: session.id, began, ended: ended ?? Date.now() })
        .onConflictDoUpdate({ target: [lapses.subjectId, lapses.began], set: { ended: ended ?? Date.now() } });
  }
  await quota.recountAll();
  await Promise.all(moves.map(({ session }) => terms.tell(links.get(session.host.id), [session.id])));
}
