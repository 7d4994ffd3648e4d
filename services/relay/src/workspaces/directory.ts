import { PtylineError, type Role } from '@ptyline/protocol';
import { and, asc, eq } from 'drizzle-orm';
import type { Principal } from '../access/principal.ts';
import { atLeast, Concealed, onlyObserves } from '../access/rights.ts';
import type { Named, Scope } from '../audit/log.ts';
import { members, users, workspaces } from '../store/schema.ts';
import { byRef, type Db } from '../store/store.ts';

export type WorkspaceRow = typeof workspaces.$inferSelect;

/** Names one's own private workspace or, for an agent, its own. */
export const PRIVATE = 'private';

export async function privateWorkspace(db: Db, userId: string): Promise<WorkspaceRow> {
  const [workspace] = await db.select().from(workspaces).where(eq(workspaces.privateTo, userId));
  if (!workspace) throw new Error(`User ${userId} has no private workspace.`);
  return workspace;
}

/** One that the caller is not in is "not found". `scope` gets it all the same, so that its members see the refusal. */
export async function findWorkspace(
  db: Db,
  { user, agent, roles }: Principal,
  ref: string,
  scope: Scope,
): Promise<WorkspaceRow> {
  const own = agent ? eq(workspaces.id, agent.homeId) : eq(workspaces.privateTo, user.id);
  const named = await db
    .select()
    .from(workspaces)
    .where(ref.toLowerCase() === PRIVATE ? own : byRef(workspaces, ref));
  const workspace = named.find(({ id }) => roles.has(id));
  scope.workspace = workspace ?? named[0];
  if (!workspace) throw new Concealed(`You are in no workspace "${ref}". List yours with: ptyline workspace list`);
  return workspace;
}

/** Where a workspace has lost its last admin, its longest-standing operator becomes one. An observer never does. */
export async function ensureAdmin(tx: Db, workspaceId: string): Promise<{ user: Named; workspace: Named } | null> {
  const left = await tx
    .select({ role: members.role, user: users, workspace: workspaces })
    .from(members)
    .innerJoin(users, eq(users.id, members.userId))
    .innerJoin(workspaces, eq(workspaces.id, members.workspaceId))
    .where(eq(members.workspaceId, workspaceId))
    .orderBy(asc(users.createdAt));
  const heir = left.find(({ role }) => role === 'operator');
  if (!heir || left.some(({ role }) => role === 'admin')) return null;
  await tx
    .update(members)
    .set({ role: 'admin' })
    .where(and(eq(members.workspaceId, workspaceId), eq(members.userId, heir.user.id)));
  return heir;
}

export function mustHaveRole(principal: Principal, { id, name }: Named, needed: Role): void {
  const { roles, agent } = principal;
  if (atLeast(roles.get(id), needed)) return;
  if (agent) throw onlyObserves(principal, { id, name });
  throw new PtylineError(
    'forbidden',
    `That needs the ${needed} role in ${name}, and you are an ${roles.get(id)} there.`,
  );
}

export function mustBeShared(workspace: WorkspaceRow): WorkspaceRow {
  if (workspace.privateTo)
    throw new PtylineError(
      'conflict',
      'A private workspace has its owner and their hosts, and that is fixed. Make another with: ptyline workspace create NAME',
    );
  return workspace;
}
