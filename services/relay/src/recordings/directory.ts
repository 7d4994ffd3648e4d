import { PtylineError, type Recording } from '@ptyline/protocol';
import { and, desc, eq, inArray, ne, or, sql, type SQL } from 'drizzle-orm';
import { FLOOR, floorFor, type Floor } from '../access/floor.ts';
import type { Principal } from '../access/principal.ts';
import { rightsOn } from '../access/rights.ts';
import type { Named, Scope } from '../audit/log.ts';
import type { Relay } from '../relay.ts';
import { recordings } from '../store/recording-schema.ts';
import { hosts, sessions, users, workspaces } from '../store/schema.ts';
import type { Db } from '../store/store.ts';

export type RecordingRow = typeof recordings.$inferSelect;

/** Any session that the relay has known, whether or not it is still on its host. */
export interface Known extends Named {
  /** Null for one that was imported. */
  host: Named | null;
  workspace: Named;
  owner: Named;
  agentId: string | null;
  hostRemovedAt: Date | null;
  floor: Floor;
  recording: RecordingRow | null;
}

export interface Recorded extends Known {
  recording: RecordingRow;
}

export function selectKnown(db: Db, where: SQL | undefined, limit: number): Promise<Known[]> {
  return db
    .select({
      id: sessions.id,
      name: sessions.name,
      agentId: sessions.agentId,
      hostRemovedAt: hosts.removedAt,
      host: { id: hosts.id, name: hosts.name },
      workspace: { id: workspaces.id, name: workspaces.name },
      owner: { id: users.id, name: users.name },
      floor: FLOOR,
      recording: recordings,
    })
    .from(sessions)
    .leftJoin(recordings, eq(recordings.id, sessions.id))
    .leftJoin(hosts, eq(hosts.id, sessions.hostId))
    .innerJoin(workspaces, eq(workspaces.id, sessions.workspaceId))
    .innerJoin(users, eq(users.id, sessions.ownerId))
    .where(where)
    .orderBy(desc(sessions.createdAt), desc(sessions.id))
    .limit(limit);
}

/** For a query that joins `sessions`: those that the caller may read. An import has no name until it is whole. */
export function readableBy({ roles }: Principal): SQL {
  return sql`(${inArray(sessions.workspaceId, [...roles.keys()])} and ${sessions.name} <> '')`;
}

export function scopeOfKnown({ id, name, workspace, host }: Known): Scope {
  return { session: { id, name }, workspace, host: host ?? undefined };
}

/** A name means the session that has it now or, with none, the last that had it. `scope` is filled as in `Registry.find`. */
export async function findKnown(
  { db, registry }: Relay,
  principal: Principal,
  ref: string,
  scope: Scope,
): Promise<Known> {
  const [, onHost, name = ''] = /^(?:(.*)\/)?(.*)$/s.exec(ref) ?? [];
  const named = and(eq(sessions.name, name), onHost ? sql`lower(${hosts.name}) = lower(${onHost})` : undefined);
  const matches = and(or(eq(sessions.id, ref), named), ne(sessions.name, ''));
  const readable = await selectKnown(db, and(matches, readableBy(principal)), 100);
  const present = readable.filter(({ id }) => registry.get(id));
  const candidates = present.length > 0 ? present : readable;
  const places = [...new Map(candidates.toReversed().map((each) => [each.host?.name, each])).values()];
  if (places.length > 1) {
    const names = places.map(({ id, host }) => (host ? `${host.name}/${name}` : id));
    throw new PtylineError('ambiguous', `"${ref}" could be any of: ${names.join(', ')}. Name one of these.`);
  }
  const [session] = places.length > 0 ? places : await selectKnown(db, matches, 1);
  if (session) Object.assign(scope, scopeOfKnown(session));
  if (session && places.length > 0) return session;
  throw new PtylineError(
    'not_found',
    `There is no session "${ref}" that you can see. List them with: ptyline recordings`,
  );
}

/** Its recording as it is stored now. */
export async function recordedOf(db: Db, session: Known): Promise<Recorded> {
  const [recording] = await db.select().from(recordings).where(eq(recordings.id, session.id));
  if (recording) return { ...session, recording };
  throw new PtylineError(
    'not_found',
    `${session.name} has no recording: ${session.workspace.name} was not recording, its host has not uploaded it, or it was deleted.`,
  );
}

export function describeRecording({ registry, links }: Relay, principal: Principal, session: Recorded): Recording {
  const { id, name, host, workspace, owner, recording } = session;
  const floor = floorFor(principal, session);
  const alive = registry.get(id)?.report.alive ?? false;
  const start = Math.max(recording.time, floor.time);
  return {
    ...{ id, name, host: host?.name ?? null, workspace: workspace.name, owner: owner.name },
    state:
      recording.complete || !host || session.hostRemovedAt
        ? 'ended'
        : !links.get(host.id)
          ? 'offline'
          : alive
            ? 'live'
            : 'uploading',
    startedAt: new Date(start).toISOString(),
    endedAt: new Date(Math.max(start, recording.endTime)).toISOString(),
    cursor: Math.max(recording.cursor, floor.cursor),
    endCursor: Math.max(recording.endCursor, floor.cursor),
    exitCode: recording.exitCode,
    signal: recording.signal,
    outputBytes: recording.endOffset,
    storedBytes: recording.storedBytes,
    generation: recording.generation,
    can: {
      manage: rightsOn(principal, session)?.manage ?? false,
      erase: principal.roles.get(workspace.id) === 'admin',
    },
  };
}
