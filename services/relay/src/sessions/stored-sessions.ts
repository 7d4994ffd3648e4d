import { sessionReport, type SessionReport } from '@ptyline/protocol';
import { and, eq, inArray, isNotNull, type SQL } from 'drizzle-orm';
import { FLOOR } from '../access/floor.ts';
import { hosts, sessions, users, workspaces } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import type { Placed } from './registry.ts';

/** What must be right while the host is offline. A change to anything else is not worth a write. */
export function lasting({ name, state, cols, rows, recording }: SessionReport): string {
  return JSON.stringify([name, state, cols, rows, recording]);
}

export function selectPlaced(
  db: Db,
  where: SQL | undefined,
): Promise<(Omit<Placed, 'report'> & { report: string | null })[]> {
  return db
    .select({
      id: sessions.id,
      report: sessions.report,
      agentId: sessions.agentId,
      floor: FLOOR,
      host: { id: hosts.id, name: hosts.name },
      owner: { id: users.id, name: users.name },
      workspace: { id: workspaces.id, name: workspaces.name },
    })
    .from(sessions)
    .innerJoin(hosts, eq(hosts.id, sessions.hostId))
    .innerJoin(users, eq(users.id, sessions.ownerId))
    .innerJoin(workspaces, eq(workspaces.id, sessions.workspaceId))
    .where(where);
}

/** The sessions that hosts had when they last said: all, or those of `ids`. */
export async function storedSessions(db: Db, ids?: string[]): Promise<Placed[]> {
  const rows = await selectPlaced(db, and(isNotNull(sessions.report), ids && inArray(sessions.id, ids)));
  return rows.map(({ report, ...placement }) => ({
    ...placement,
    report: sessionReport.parse(JSON.parse(report ?? '')),
  }));
}
