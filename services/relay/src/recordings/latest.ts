import type { Principal } from '../access/principal.ts';
import type { HostLink } from '../hosts/link.ts';
import { linksOpenTo } from '../hosts/open.ts';
import type { Relay } from '../relay.ts';
import type { Known } from './directory.ts';

/** Milliseconds for a host to say that it has begun, between two signs of progress, and in all. */
const PATIENCE = { begun: 3000, stalled: 10_000, most: 30_000 };

/**
 * Has the hosts of these sessions hand over their latest events and output, within a bounded wait. It never fails, but
 * gives false if one of them did not finish. A list needs only that each recording has begun, and so need not wait
 * for the `whole` of a backlog.
 */
export async function fetchLatest(
  relay: Relay,
  sessions: Pick<Known, 'id' | 'host'>[],
  whole = true,
): Promise<boolean> {
  const finished = await Promise.all(
    relay.links.all.map(async (link) => {
      const ids = sessions.filter(({ host }) => host?.id === link.host.id).map(({ id }) => id);
      return ids.length === 0 || flush(relay, link, { sessions: ids, stopped: false, whole });
    }),
  );
  return finished.every(Boolean);
}

/** The same for all that a caller may read, with sessions that were just stopped. */
export async function fetchAllLatest(relay: Relay, principal: Principal, whole = true): Promise<void> {
  const open = await linksOpenTo(relay, principal);
  const visible = relay.registry.visibleTo(principal);
  await Promise.all(
    open.map((link) => {
      const sessions = visible.filter(({ host }) => host.id === link.host.id).map(({ id }) => id);
      return flush(relay, link, { sessions, stopped: true, whole });
    }),
  );
}

async function flush(
  { terms }: Relay,
  link: HostLink,
  input: { sessions: string[]; stopped: boolean; whole: boolean },
): Promise<boolean> {
  // A host uploads nothing before it has its terms.
  await terms.told(link);
  const stalled = new AbortController();
  let timer = setTimeout(() => stalled.abort(), PATIENCE.begun);
  const progress = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => stalled.abort(), PATIENCE.stalled);
  };
  return link
    .call('recording.flush', input, { timeout: PATIENCE.most, progress, signal: stalled.signal })
    .then(
      () => true,
      () => false,
    )
    .finally(() => clearTimeout(timer));
}
