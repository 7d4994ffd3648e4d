import { enforceLease } from '../access/enforce.ts';
import type { Named } from '../audit/log.ts';
import { topic } from '../cluster/topic.ts';
import { keepingMoved } from '../recordings/keeping/lapses.ts';
import type { Relay } from '../relay.ts';

/** The ids of sessions that were moved, or whose stored report was revised. */
export const SESSIONS_STORED = topic<string[]>('sessions.stored');

/** After a move is committed: cuts those who are not in the new workspace, and frees their lease. */
export async function sessionsMoved(relay: Relay, ids: string[], workspace: Named): Promise<void> {
  const moved = ids.flatMap((id) => relay.registry.get(id) ?? []);
  const moves = moved.map((session) => ({ session, from: session.workspace }));
  for (const session of moved) {
    session.workspace = workspace;
    relay.connections.sessionChanged(session);
  }
  relay.connections.listChangedHere('sessions');
  await relay.bulletins.tellOthers(SESSIONS_STORED, ids);
  await relay.invites.review();
  await Promise.all([...moved.map((session) => enforceLease(relay, session)), relay.approvals.review()]);
  await keepingMoved(relay, moves);
}
