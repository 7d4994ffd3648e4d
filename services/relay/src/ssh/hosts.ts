import { hasCode, PtylineError } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import type { Named } from '../audit/log.ts';
import type { HostLink } from '../hosts/link.ts';
import type { Relay } from '../relay.ts';
import { sshProfiles } from '../store/ssh-schema.ts';
import { profilesWhere, type ProfileRow } from './directory.ts';

/** Makes a call that a host from before SSH profiles does not know. */
export async function askHost<T>({ links }: Relay, host: Named, call: (link: HostLink) => Promise<T>): Promise<T> {
  return call(links.to(host)).catch((error: unknown) => {
    if (!hasCode(error, 'unknown_method')) throw error;
    throw new PtylineError('unsupported_version', `The host ${host.name} is too old for SSH. Upgrade this host.`);
  });
}

/** A host that misses this has no use for those connections either, and they end when idle. */
export function dropConnections({ links }: Relay, { id, hostId }: ProfileRow, cut: boolean): void {
  links
    .get(hostId)
    ?.call('ssh.drop', { profiles: [id], cut })
    .catch(() => undefined);
}

/** After hosts were closed to a workspace. */
export async function dropClosed(relay: Relay, workspace: Named): Promise<void> {
  const profiles = await profilesWhere(relay.db, eq(sshProfiles.workspaceId, workspace.id));
  for (const { profile, open } of profiles) if (!open) dropConnections(relay, profile, true);
}
