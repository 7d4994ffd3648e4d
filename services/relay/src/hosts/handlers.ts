import { newId, PtylineError } from '@ptyline/protocol';
import { asc, eq, inArray } from 'drizzle-orm';
import { actorOf } from '../access/principal.ts';
import { issueCode, useCode } from '../auth/codes.ts';
import { found, userOf, type Handlers } from '../context.ts';
import { Groups } from '../groups.ts';
import type { Relay } from '../relay.ts';
import type { RoomMethod } from '../room/handlers.ts';
import { hosts, openings, users, workspaces } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { privateWorkspace } from '../workspaces/directory.ts';
import { lookUpHost } from './directory.ts';
import { dropHosts, removeHosts } from './removal.ts';

export function hostHandlers(relay: Relay): Omit<Handlers<'host'>, RoomMethod> {
  const { db, jwts, links } = relay;
  return {
    'host.enroll': ({ name }, context) =>
      context.commit(async (tx) => {
        await mustBeUnused(tx, name);
        return { ...(await issueCode(tx, 'enrolment', userOf(context).user.id, name)), url: relay.url };
      }),

    async 'host.redeem'({ code }, context) {
      const enrolled = await context.commit(async (tx) => {
        const { user, hostName } = await useCode(tx, code, ['enrolment']);
        const host = { id: newId('h'), name: hostName ?? '' };
        await mustBeUnused(tx, host.name);
        await tx.insert(hosts).values({ ...host, ownerId: user.id });
        await tx.insert(openings).values({ hostId: host.id, workspaceId: (await privateWorkspace(tx, user.id)).id });
        context.actor = actorOf(user);
        context.scope.host = host;
        // It does not expire, so that a machine that was off for a year comes back by itself.
        const token = await jwts.sign('host', { subject: host.id, credential: host.id, expiresAt: Infinity });
        return { hostId: host.id, name: host.name, token, relayId: relay.id, ownerId: user.id };
      });
      relay.connections.listChanged('hosts', 'workspaces');
      return enrolled;
    },

    async 'host.list'(_input, context) {
      const rows = await db
        .select({ host: hosts, owner: users.name, workspace: workspaces.name })
        .from(openings)
        .innerJoin(hosts, eq(hosts.id, openings.hostId))
        .innerJoin(users, eq(users.id, hosts.ownerId))
        .innerJoin(workspaces, eq(workspaces.id, openings.workspaceId))
        .where(inArray(openings.workspaceId, [...userOf(context).roles.keys()]))
        .orderBy(asc(hosts.name), asc(workspaces.name));
      const openTo = new Groups<string>();
      for (const { host, workspace } of rows) openTo.add(host.id, workspace);
      return [...new Map(rows.map((row) => [row.host.id, row])).values()].map(
        ({ host: { id, name, platform, version, lastSeenAt }, owner }) => ({
          id,
          name,
          owner,
          platform,
          version,
          online: links.get(id) !== undefined,
          lastSeenAt: lastSeenAt?.toISOString() ?? null,
          workspaces: openTo.of(id),
        }),
      );
    },

    async 'host.remove'(_input, context) {
      const { id } = found(context, 'host');
      await context.commit(async (tx) => (await removeHosts(tx, eq(hosts.id, id)), {}));
      await dropHosts(relay, [id]);
      return {};
    },
  };
}

async function mustBeUnused(tx: Db, name: string): Promise<void> {
  if (await lookUpHost(tx, name))
    throw new PtylineError(
      'conflict',
      `There is already a host named ${name}. Choose another name, or remove that one with: ptyline host remove ${name}`,
    );
}
