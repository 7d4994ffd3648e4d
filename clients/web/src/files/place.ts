import type { Host, Session } from '@ptyline/protocol';
import type { Relay } from '../state/relay.svelte.ts';

/** A host's disk, or that of an SSH profile's server. */
export interface Place {
  name: string;
  /** As the file methods take it. */
  ref: { place: string; workspace?: string | undefined };
}

export function placeOf({ ssh, host, hostId, workspace }: Session): Place {
  if (ssh) return { name: ssh.name, ref: { place: ssh.id } };
  return { name: host, ref: { place: hostId, workspace: workspace ?? undefined } };
}

export function filesPath(place: { id: string }): string {
  return `/files/${place.id}`;
}

export function mayReachHost(relay: Relay, { id }: Host): boolean {
  return relay.places.some(
    (each) => each.role !== 'observer' && relay.hostsOpenTo(each).some((host) => host.id === id),
  );
}

/** Where a session's shell or program is now, and its name. An older host says only what its session does. */
export async function whereabouts(relay: Relay, session: Session): Promise<{ directory: string; program: string }> {
  const [activity] = await relay.client.call('session.activities', { ids: [session.id] });
  return {
    directory: activity?.directory ?? session.shell?.cwd ?? session.cwd,
    program: activity?.program ?? session.shell?.name ?? '',
  };
}
