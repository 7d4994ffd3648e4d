import { inArray } from 'drizzle-orm';
import type { Principal } from '../access/principal.ts';
import type { Relay } from '../relay.ts';
import { openings } from '../store/schema.ts';
import type { HostLink } from './link.ts';

/** The hosts that are online, and open to one of the caller's workspaces. */
export async function linksOpenTo({ db, links }: Relay, { roles }: Principal): Promise<HostLink[]> {
  const open = await db
    .selectDistinct({ hostId: openings.hostId })
    .from(openings)
    .where(inArray(openings.workspaceId, [...roles.keys()]));
  return open.flatMap(({ hostId }) => links.get(hostId) ?? []);
}
