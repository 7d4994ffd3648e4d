import { topic } from '../cluster/topic.ts';
import type { Relay } from '../relay.ts';

/** Milliseconds that another node has to say what it has seen. */
const PATIENCE = 1000;

/** What one node has seen of some credentials. */
interface Seen {
  connected: string[];
  /** Unix milliseconds. */
  lastUse: [id: string, at: number][];
}

const SEEN = topic<string[], Seen>('credentials.seen');

function seenHere({ connections, lastUse }: Relay, ids: string[]): Seen {
  return { connected: connections.credentialIds, lastUse: ids.map((id) => [id, lastUse.get(id) ?? 0]) };
}

export function reportUse(relay: Relay): void {
  relay.cluster.answer(SEEN, (ids) => seenHere(relay, ids));
}

/** Every credential that has a socket on some node, and when each of `ids` last made a request to one. */
export async function useOf(
  relay: Relay,
  ids: string[] = [],
): Promise<{ connected: Set<string>; lastUse: Map<string, number> }> {
  const all = [seenHere(relay, ids), ...(await relay.cluster.askOthers(SEEN, ids, { timeout: PATIENCE }))];
  return {
    connected: new Set(all.flatMap(({ connected }) => connected)),
    lastUse: new Map(all.flatMap(({ lastUse }) => lastUse).sort(([, a], [, b]) => a - b)),
  };
}
