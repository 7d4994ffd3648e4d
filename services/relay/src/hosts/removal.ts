import { PtylineError } from '@ptyline/protocol';
import { and, inArray, isNull, type SQL } from 'drizzle-orm';
import { topic } from '../cluster/topic.ts';
import type { Relay } from '../relay.ts';
import { errands } from '../store/erasure-schema.ts';
import { hosts, openings, sessions } from '../store/schema.ts';
import { sshProfiles } from '../store/ssh-schema.ts';
import type { Db } from '../store/store.ts';

/** Their ids. */
export const HOSTS_REMOVED = topic<string[]>('hosts.removed');

export function hostRemoved(): PtylineError {
  return new PtylineError(
    'token_revoked',
    'This host was removed from the relay. Enrol it again with: ptyline host enroll --name NAME --here',
  );
}

/** The stored half of removing hosts. It gives their ids, for `dropHosts` once committed. */
export async function removeHosts(tx: Db, which: SQL): Promise<string[]> {
  const removed = await tx
    .update(hosts)
    .set({ removedAt: new Date() })
    .where(and(which, isNull(hosts.removedAt)))
    .returning({ id: hosts.id });
  const ids = removed.map(({ id }) => id);
  await tx.delete(openings).where(inArray(openings.hostId, ids));
  await tx.delete(errands).where(inArray(errands.hostId, ids));
  await tx.delete(sshProfiles).where(inArray(sshProfiles.hostId, ids));
  await tx.update(sessions).set({ report: null }).where(inArray(sessions.hostId, ids));
  return ids;
}

/** On every node. */
export function dropHosts(relay: Relay, ids: string[]): Promise<void> {
  dropHostsHere(relay, ids);
  return ids.length > 0 ? relay.bulletins.tellOthers(HOSTS_REMOVED, ids) : Promise.resolve();
}

export function dropHostsHere({ links, registry, connections }: Relay, ids: string[]): void {
  for (const session of registry.all.filter(({ host }) => ids.includes(host.id))) {
    registry.forget(session, `Its host ${session.host.name} was removed from the relay.`);
    // Only the host's owner can still reach it. These go out before the link closes, and need no answer.
    const link = links.get(session.host.id);
    for (const { id } of session.report.claims)
      if (id !== link?.host.owner.id) link?.call('lease.revoke', { session: session.id, id }).catch(() => undefined);
  }
  for (const id of ids) links.get(id)?.peer.close(hostRemoved());
  connections.listChangedHere('hosts', 'workspaces', 'recordings');
}
