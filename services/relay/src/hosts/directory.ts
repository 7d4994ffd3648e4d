import { PtylineError } from '@ptyline/protocol';
import { and, eq, inArray, isNull } from 'drizzle-orm';
import type { Principal } from '../access/principal.ts';
import type { Named, Scope } from '../audit/log.ts';
import { hosts, openings } from '../store/schema.ts';
import { byRef, type Db } from '../store/store.ts';

export type HostRow = typeof hosts.$inferSelect;

export async function lookUpHost(db: Db, ref: string): Promise<HostRow | undefined> {
  return (
    await db
      .select()
      .from(hosts)
      .where(and(byRef(hosts, ref), isNull(hosts.removedAt)))
  )[0];
}

export async function isOpenTo(db: Db, hostId: string, workspaceIds: string[]): Promise<boolean> {
  return (
    (
      await db
        .select()
        .from(openings)
        .where(and(eq(openings.hostId, hostId), inArray(openings.workspaceId, workspaceIds)))
    ).length > 0
  );
}

/** The id of the host that is open to a workspace, if exactly one is. */
export async function onlyHostOf(db: Db, workspaceId: string): Promise<string | undefined> {
  const [only, other] = await db.select().from(openings).where(eq(openings.workspaceId, workspaceId));
  return other ? undefined : only?.hostId;
}

/** One that is open to none of the caller's workspaces is "not found". */
export async function findHost(db: Db, { roles }: Principal, ref: string, scope: Scope): Promise<HostRow> {
  const host = await lookUpHost(db, ref);
  if (!host || !(await isOpenTo(db, host.id, [...roles.keys()]))) {
    throw new PtylineError(
      host ? 'forbidden' : 'not_found',
      `No host "${ref}" is open to you. List yours with: ptyline hosts`,
    );
  }
  return (scope.host = host);
}

export async function mustBeOpen(db: Db, host: Named, workspace: Named): Promise<void> {
  if (await isOpenTo(db, host.id, [workspace.id])) return;
  throw new PtylineError(
    'forbidden',
    workspace.name.startsWith('@')
      ? `${host.name} is someone else's host, so a session there cannot be private. Name a workspace that it is open to.`
      : `${host.name} is not open to ${workspace.name}. Its owner can open it with: ptyline workspace allow-host ${workspace.name} ${host.name}`,
  );
}
