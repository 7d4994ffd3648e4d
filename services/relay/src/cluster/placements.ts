import { and, inArray, isNotNull } from 'drizzle-orm';
import { enforceLease } from '../access/enforce.ts';
import { dropHostsHere, HOSTS_REMOVED } from '../hosts/removal.ts';
import { Queues } from '../queues.ts';
import type { Relay } from '../relay.ts';
import { SESSIONS_STORED } from '../sessions/placement.ts';
import type { Placed } from '../sessions/registry.ts';
import { lasting, storedSessions } from '../sessions/stored-sessions.ts';
import { hosts } from '../store/schema.ts';

/**
 * Keeps this node up with what others have stored: where each session is placed, which hosts were removed, and the
 * sessions of hosts that it has no link to. Rights follow from these, so they come by Postgres and need no Redis.
 */
export function followPlacements(relay: Relay): Promise<void> {
  const { bulletins, db, links, registry } = relay;
  const reads = new Queues();
  const inTurn = (ids?: string[]): Promise<void> => reads.run(() => reread(relay, ids));
  bulletins.on(SESSIONS_STORED, inTurn);
  bulletins.on(HOSTS_REMOVED, (ids) => dropHostsHere(relay, ids));
  bulletins.onRecheck(async () => {
    const known = [...new Set([...links.all, ...registry.all].map(({ host }) => host.id))];
    const removed = await db
      .select({ id: hosts.id })
      .from(hosts)
      .where(and(inArray(hosts.id, known), isNotNull(hosts.removedAt)));
    if (removed.length > 0)
      dropHostsHere(
        relay,
        removed.map(({ id }) => id),
      );
    await inTurn();
  });
  return inTurn();
}

/** With no `ids`, all of them. */
async function reread(relay: Relay, ids: string[] | undefined): Promise<void> {
  const { db, registry, links, connections } = relay;
  const known = ids ? ids.flatMap((id) => registry.get(id) ?? []) : registry.all;
  const before = new Map(known.map((session) => [session.id, { ...session }]));
  const stored = new Map((await storedSessions(db, ids)).map((session) => [session.id, session]));
  const [moved, unsure] = [[] as Placed[], [] as string[]];

  for (const id of new Set([...before.keys(), ...stored.keys()])) {
    const [session, was, row] = [registry.get(id), before.get(id), stored.get(id)];
    // What this node has done or heard meanwhile may be newer than the rows.
    if (session?.workspace !== was?.workspace) {
      if (session) unsure.push(id);
      continue;
    }
    const host = (session ?? row)?.host;
    // The node that has a host says which sessions it has, and how they are.
    const unlinked = host && !links.get(host.id);
    if (session && row && placeOf(session) !== placeOf(row)) {
      Object.assign(session, { workspace: row.workspace, floor: row.floor });
      connections.sessionChanged(session);
      moved.push(session);
    }
    if (!unlinked) continue;
    if (session && !row) registry.forget(session, `${session.report.name} was stopped.`);
    else if (row && (ids || !session || lasting(session.report) !== lasting(row.report))) registry.copy(row);
  }

  if (moved.length > 0) connections.listChangedHere('sessions');
  await Promise.all(moved.map((session) => enforceLease(relay, session)));
  if (unsure.length > 0) await reread(relay, unsure);
}

function placeOf({ workspace, floor }: Placed): string {
  return JSON.stringify([workspace.id, floor.cursor, floor.offset, floor.time, floor.row]);
}
