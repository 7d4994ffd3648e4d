import type { Relay } from '../relay.ts';
import type { Known } from './directory.ts';

/** Has the hosts of these sessions hand over their latest events and output, within a bounded wait. It never fails. */
export async function fetchLatest(_relay: Relay, _sessions: Pick<Known, 'id' | 'host'>[]): Promise<void> {
  // UNBUILT
}
