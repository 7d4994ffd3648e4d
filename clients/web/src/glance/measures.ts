import type { Activity, Vitals } from '@ptyline/protocol';
import type { Relay } from '../state/relay.svelte.ts';
import { Polled } from './polled.svelte.ts';

export const ACTIVITY_MS = 3000;
/** Linux works out the load average this often. */
const VITALS_MS = 5000;

/** Gives the way to look up a host's. */
export function watchVitals(relay: Relay): (hostId: string) => Vitals | undefined {
  const polled = new Polled(relay, () => {
    const any = relay.hosts.items.some(({ online }) => online);
    return any ? { fetch: () => relay.client.call('host.vitals', {}), everyMs: VITALS_MS } : null;
  });
  return (id) => polled.value?.find(({ hostId }) => hostId === id);
}

/** Gives the way to look up a session's. `ids` is read anew for each call. */
export function watchActivities(relay: Relay, ids?: () => string[]): (sessionId: string) => Activity | undefined {
  const polled = new Polled(relay, () => ({
    fetch: () => relay.client.call('session.activities', { ids: ids?.() }),
    everyMs: ACTIVITY_MS,
  }));
  return (id) => polled.value?.find(({ sessionId }) => sessionId === id);
}
