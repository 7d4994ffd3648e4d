import { PtylineError, type Actor, type Session } from '@ptyline/protocol';
import { enforceLease } from '../access/enforce.ts';
import { floorFor } from '../access/floor.ts';
import { guestActor, isGuestId } from '../access/guest.ts';
import type { Principal } from '../access/principal.ts';
import { rightsOn } from '../access/rights.ts';
import type { Named } from '../audit/log.ts';
import { topic } from '../cluster/topic.ts';
import { keepingMoved } from '../recordings/keeping/lapses.ts';
import type { Relay } from '../relay.ts';
import { forGuest } from '../sharing/guest-session.ts';
import type { Placed } from './registry.ts';

/** The ids of sessions that were moved, or whose stored report was revised. */
export const SESSIONS_STORED = topic<string[]>('sessions.stored');

export function mustHaveRights(reader: Principal, session: Placed): Session['can'] {
  const can = rightsOn(reader, session);
  if (!can) throw new PtylineError('forbidden', `Your access to ${session.report.name} was revoked.`);
  return can;
}

export function describeSession(relay: Relay, session: Placed, reader: Principal): Session {
  const { links, quota } = relay;
  const { report, host, workspace, owner } = session;
  const { claims, restarts: _restarts, runningFrom, ...status } = report;
  const [can, floor] = [mustHaveRights(reader, session), floorFor(reader, session)];
  // An older host gives only the time.
  const began = status.running && Date.parse(status.running.startedAt);
  const earlier = runningFrom === undefined ? began !== null && began < floor.time : runningFrom < floor.cursor;
  // The holder's claim comes first.
  const byLink = [claims[0]?.id, claims[0]?.credential].some(isGuestId) || undefined;
  const waiting = can.manage && !reader.agent ? waitingOn(relay, session) : [];
  const online = links.get(host.id) !== undefined;
  const described = {
    ...status,
    ...(earlier && { running: null, step: null }),
    ...(status.controller && byLink && { controller: { ...status.controller, byLink } }),
    ...(waiting.length > 0 && { waiting }),
    warning: status.warning ?? quota.warning(workspace),
    views: online ? status.views : [],
    host: host.name,
    hostId: host.id,
    online,
    workspace: workspace.name,
    owner: owner.name,
    can,
  };
  return reader.guest ? forGuest(described, reader.guest) : described;
}

function waitingOn({ connections }: Relay, session: Placed): Actor[] {
  const waiting = connections.guestsOn(session).filter(({ admission }) => admission === 'waiting');
  return [...new Map(waiting.map(guestActor).map((actor) => [actor.id, actor])).values()];
}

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
