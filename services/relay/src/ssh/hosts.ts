import { eq } from 'drizzle-orm';
import type { Named } from '../audit/log.ts';
import type { Relay } from '../relay.ts';
import { sshProfiles } from '../store/ssh-schema.ts';
import { profilesWhere, type ProfileRow } from './directory.ts';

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
