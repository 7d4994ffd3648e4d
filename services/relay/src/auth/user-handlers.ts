import { PtylineError } from '@ptyline/protocol';
import { and, asc, eq, isNotNull, isNull, ne } from 'drizzle-orm';
import { rightsChanged } from '../access/enforce.ts';
import { dropPrivateConversations } from '../assistant/conversations/forgetting.ts';
import { userOf, type Handlers } from '../context.ts';
import { dropHosts, removeHosts } from '../hosts/removal.ts';
import type { Relay } from '../relay.ts';
import { agents, codes, credentials, hosts, members, users } from '../store/schema.ts';
import { totps } from '../store/sign-in-schema.ts';
import { ensureAdmin, findWorkspace, mustBeShared, mustHaveRole } from '../workspaces/directory.ts';
import { dropCodes, issueLink } from './codes.ts';
import { createUser, describeUser, findUser } from './directory.ts';
import { revokeCredentials } from './logins.ts';
import { connectedIdentities } from './sso/identities.ts';
import { dropTotp } from './totp.ts';

export function userHandlers(relay: Relay): Handlers<'user'> {
  const { db } = relay;
  return {
    async 'user.add'({ name, admin, workspace: ref, role }, context) {
      const principal = userOf(context);
      const workspace = ref === undefined ? null : await findWorkspace(db, principal, ref, {});
      if (workspace) mustHaveRole(principal, mustBeShared(workspace), 'admin');
      const added = await context.commit(async (tx, alsoAudit) => {
        const { id } = await createUser(tx, name, admin);
        context.scope.subjectId = id;
        if (workspace) {
          await tx.insert(members).values({ workspaceId: workspace.id, userId: id, role });
          alsoAudit({ action: 'workspace.add', workspace, subjectId: id, details: { user: name, role } });
        }
        return { id, name, ...(await issueLink(tx, relay.url, 'invitation', id)) };
      });
      relay.connections.listChanged('users', 'workspaces');
      return added;
    },

    'user.invite': ({ user }, context) =>
      context.commit(async (tx) => {
        const { id, name } = await findUser(tx, user);
        context.scope.subjectId = id;
        await dropCodes(tx, id, ['invitation']);
        return { id, name, ...(await issueLink(tx, relay.url, 'invitation', id)) };
      }),

    async 'user.list'(_input, context) {
      const { user: caller } = userOf(context);
      const rows = await db.select().from(users).where(isNull(users.removedAt)).orderBy(asc(users.name));
      const idsIn = (list: { userId: string }[]): Set<string> => new Set(list.map(({ userId }) => userId));
      const withTotp = idsIn(await db.select({ userId: totps.userId }).from(totps).where(isNotNull(totps.confirmedAt)));
      const withSso = idsIn(relay.settings.sso ? await connectedIdentities(db) : []);
      return rows.map((row) => ({
        ...describeUser(row),
        ...((caller.admin || caller.id === row.id) && { totp: withTotp.has(row.id), sso: withSso.has(row.id) }),
      }));
    },

    async 'user.remove'({ user: ref }, context) {
      const { id, name } = await findUser(db, ref);
      if (id === userOf(context).user.id)
        throw new PtylineError('conflict', 'You cannot remove yourself. Another relay admin can.');
      context.scope.subjectId = id;
      let hostIds: string[] = [];
      let affected: string[] = [];
      await context.commit(async (tx, alsoAudit) => {
        await tx.update(users).set({ removedAt: new Date(), passwordHash: null }).where(eq(users.id, id));
        affected = await revokeCredentials(tx, eq(credentials.userId, id));
        await tx.update(agents).set({ revokedAt: new Date() }).where(eq(agents.ownerId, id));
        await tx.delete(codes).where(and(eq(codes.userId, id), ne(codes.kind, 'spent')));
        await dropTotp(tx, id);
        await dropPrivateConversations(tx, relay.keyring, id);
        for (const { workspaceId } of await tx.delete(members).where(eq(members.userId, id)).returning()) {
          const heir = await ensureAdmin(tx, workspaceId);
          if (!heir) continue;
          affected.push(heir.user.id);
          alsoAudit({
            action: 'workspace.add',
            workspace: heir.workspace,
            subjectId: heir.user.id,
            details: { user: heir.user.name, role: 'admin', reason: 'it had no admin left' },
          });
        }
        hostIds = await removeHosts(tx, eq(hosts.ownerId, id));
        return { name };
      });
      await rightsChanged(relay, [id, ...affected]);
      await dropHosts(relay, hostIds);
      return { name };
    },
  };
}
