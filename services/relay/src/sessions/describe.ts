import { PtylineError, type Actor, type Session } from '@ptyline/protocol';
import { floorFor } from '../access/floor.ts';
import { guestActor, isGuestId } from '../access/guest.ts';
import type { Principal } from '../access/principal.ts';
import { rightsOn } from '../access/rights.ts';
import type { Relay } from '../relay.ts';
import { forGuest } from '../sharing/guest-session.ts';
import type { Placed } from './registry.ts';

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
