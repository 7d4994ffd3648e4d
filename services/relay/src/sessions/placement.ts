import type { Session } from '@ptyline/protocol';
import { enforceLease } from '../access/enforce.ts';
import type { Named } from '../audit/log.ts';
import { keepingMoved } from '../recordings/keeping/lapses.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from './registry.ts';

export function describeSession(
  { links, quota }: Relay,
  { report, host, workspace, owner }: Placed,
  can: Session['can'],
): Session {
  const { claims: _claims, restarts: _restarts, ...status } = report;
  const online = links.get(host.id) !== undefined;
  return {
    ...status,
    warning: status.warning ?? quota.warning(workspace),
    views: online ? status.views : [],
    host: host.name,
    hostId: host.id,
    online,
    workspace: workspace.name,
    owner: owner.name,
    can,
  };
}

/** After a move is committed: cuts those who are not in the new workspace, and frees their lease. */
export async function sessionsMoved(relay: Relay, ids: string[], workspace: Named): Promise<void> {
  const moved = ids.flatMap((id) => relay.registry.get(id) ?? []);
  const moves = moved.map((session) => ({ session, from: session.workspace }));
  for (const session of moved) {
    session.workspace = workspace;
    relay.connections.sessionChanged(session);
  }
  relay.connections.listChanged('sessions');
  await Promise.all([...moved.map((session) => enforceLease(relay, session)), relay.approvals.review()]);
  await keepingMoved(relay, moves);
}
