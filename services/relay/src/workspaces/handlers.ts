import { newId, PtylineError } from '@ptyline/protocol';
import { and, asc, eq, inArray, isNotNull, ne } from 'drizzle-orm';
import { rightsChanged } from '../access/enforce.ts';
import { findUser } from '../auth/directory.ts';
import { found, userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import type { RoomMethod } from '../room/handlers.ts';
import { sessionsMoved } from '../sessions/placement.ts';
import { dropClosed } from '../ssh/hosts.ts';
import { hosts, members, openings, sessions, users, workspaces } from '../store/schema.ts';
import { byRef, type Db } from '../store/store.ts';
import { findWorkspace, mustBeShared, PRIVATE, privateWorkspace, type WorkspaceRow } from './directory.ts';

export function workspaceHandlers(relay: Relay): Omit<Handlers<'workspace'>, RoomMethod> {
  const { db, registry, connections } = relay;

  /** Closes some of one owner's hosts to a workspace. Its sessions there would still be shells on them, so they go home too. */
  async function closeHosts(
    tx: Db,
    workspace: WorkspaceRow,
    ownerId: string,
    hostIds: string[],
  ): Promise<{ ids: string[]; to: WorkspaceRow }> {
    const to = await privateWorkspace(tx, ownerId);
    await tx.delete(openings).where(and(eq(openings.workspaceId, workspace.id), inArray(openings.hostId, hostIds)));
    const moved = await tx
      .update(sessions)
      .set({ workspaceId: to.id })
      .where(and(eq(sessions.workspaceId, workspace.id), inArray(sessions.hostId, hostIds), isNotNull(sessions.report)))
      .returning({ id: sessions.id });
    return { ids: moved.map(({ id }) => id), to };
  }

  return {
    async 'workspace.create'({ name }, context) {
      const { user } = userOf(context);
      const created = await context.commit(async (tx) => {
        const [taken] = await tx.select().from(workspaces).where(byRef(workspaces, name));
        if (taken || name.toLowerCase() === PRIVATE)
          throw new PtylineError('conflict', `The workspace name ${name} is taken. Choose another.`);
        const workspace = (context.scope.workspace = { id: newId('w'), name });
        await tx.insert(workspaces).values(workspace);
        await tx.insert(members).values({ workspaceId: workspace.id, userId: user.id, role: 'admin' });
        return workspace;
      });
      await rightsChanged(relay, [user.id]);
      return created;
    },

    async 'workspace.list'(_input, context) {
      const { roles } = userOf(context);
      const ids = [...roles.keys()];
      const rows = await db
        .select()
        .from(workspaces)
        .where(inArray(workspaces.id, ids))
        .orderBy(asc(workspaces.privateTo), asc(workspaces.name));
      const people = await db
        .select({ id: members.workspaceId, name: users.name, role: members.role })
        .from(members)
        .innerJoin(users, eq(users.id, members.userId))
        .where(inArray(members.workspaceId, ids))
        .orderBy(asc(users.name));
      const machines = await db
        .select({ id: openings.workspaceId, name: hosts.name })
        .from(openings)
        .innerJoin(hosts, eq(hosts.id, openings.hostId))
        .where(inArray(openings.workspaceId, ids))
        .orderBy(asc(hosts.name));
      return rows.map(({ id, name, privateTo }) => ({
        id,
        name,
        private: privateTo !== null,
        role: roles.get(id) ?? 'observer',
        members: people.filter((each) => each.id === id).map((each) => ({ name: each.name, role: each.role })),
        hosts: machines.filter((each) => each.id === id).map((each) => each.name),
      }));
    },

    async 'workspace.add'({ user: ref, role }, context) {
      const workspace = mustBeShared(found(context, 'workspace'));
      const user = await findUser(db, ref);
      context.scope.subjectId = user.id;
      await context.commit(async (tx) => {
        if (role !== 'admin') await mustKeepAnAdmin(tx, workspace, user.id);
        await tx
          .insert(members)
          .values({ workspaceId: workspace.id, userId: user.id, role })
          .onConflictDoUpdate({ target: [members.workspaceId, members.userId], set: { role } });
        return {};
      });
      await rightsChanged(relay, [user.id]);
      return {};
    },

    async 'workspace.remove'({ user: ref }, context) {
      const workspace = mustBeShared(found(context, 'workspace'));
      const user = await findUser(db, ref);
      context.scope.subjectId = user.id;
      let closed = { ids: [] as string[], to: workspace };
      await context.commit(async (tx) => {
        await mustKeepAnAdmin(tx, workspace, user.id);
        const removed = await tx
          .delete(members)
          .where(and(eq(members.workspaceId, workspace.id), eq(members.userId, user.id)))
          .returning();
        if (removed.length === 0)
          throw new PtylineError('not_found', `${user.name} is not a member of ${workspace.name}.`);
        const theirHosts = await tx.select({ id: hosts.id }).from(hosts).where(eq(hosts.ownerId, user.id));
        closed = await closeHosts(
          tx,
          workspace,
          user.id,
          theirHosts.map(({ id }) => id),
        );
        return {};
      });
      await sessionsMoved(relay, closed.ids, closed.to);
      await dropClosed(relay, workspace);
      await rightsChanged(relay, [user.id]);
      return {};
    },

    async 'workspace.allowHost'({ workspace: ref }, context) {
      const workspace = await findWorkspace(db, userOf(context), ref, context.scope);
      await context.commit(async (tx) => {
        await tx
          .insert(openings)
          .values({ workspaceId: workspace.id, hostId: found(context, 'host').id })
          .onConflictDoNothing();
        return {};
      });
      connections.listChanged('hosts', 'workspaces');
      return {};
    },

    async 'workspace.denyHost'({ workspace: ref }, context) {
      const workspace = mustBeShared(await findWorkspace(db, userOf(context), ref, context.scope));
      const host = found(context, 'host');
      let closed = { ids: [] as string[], to: workspace };
      const result = await context.commit(async (tx) => {
        closed = await closeHosts(tx, workspace, host.ownerId, [host.id]);
        return { moved: closed.ids.map((id) => registry.get(id)?.report.name ?? id) };
      });
      await sessionsMoved(relay, closed.ids, closed.to);
      await dropClosed(relay, workspace);
      connections.listChanged('hosts', 'workspaces');
      return result;
    },
  };
}

async function mustKeepAnAdmin(tx: Db, workspace: WorkspaceRow, leaving: string): Promise<void> {
  const [other] = await tx
    .select()
    .from(members)
    .where(and(eq(members.workspaceId, workspace.id), eq(members.role, 'admin'), ne(members.userId, leaving)));
  if (!other)
    throw new PtylineError(
      'conflict',
      `That would leave ${workspace.name} with no admin. Make someone else one first.`,
    );
}
