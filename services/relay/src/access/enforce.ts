import { and, eq, isNull } from 'drizzle-orm';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import { credentials, members } from '../store/schema.ts';
import { atLeast } from './rights.ts';

/** After these users' rights or tokens have changed: cuts what they may no longer see, and frees what they may no longer hold. */
export async function rightsChanged(relay: Relay, userIds: string[]): Promise<void> {
  await relay.connections.reload(userIds);
  const affected = relay.registry.all.filter(({ report }) => report.claims.some(({ id }) => userIds.includes(id)));
  await Promise.all(affected.map((session) => enforceLease(relay, session)));
  relay.connections.listChanged('sessions', 'hosts', 'workspaces', 'users', 'tokens');
}

/** A host that is offline is checked when it comes back. */
export async function enforceLease({ db, links, logger }: Relay, session: Placed): Promise<void> {
  for (const { id, credential } of session.report.claims) {
    const [member] = await db
      .select()
      .from(members)
      .where(and(eq(members.workspaceId, session.workspace.id), eq(members.userId, id)));
    const [valid] = credential
      ? await db
          .select()
          .from(credentials)
          .where(and(eq(credentials.id, credential), isNull(credentials.revokedAt)))
      : [true];
    if (valid && atLeast(member?.role, 'operator')) continue;
    await links
      .get(session.host.id)
      ?.call('lease.revoke', { session: session.id, id }, { timeout: 1000 })
      .catch((error: unknown) => {
        logger.warn({ err: error, session: session.id }, 'a host has not confirmed a revoked lease');
      });
  }
}
