import { Peer, type Events, type Request, type Socket, type Welcome } from '@ptyline/protocol';
import { sql } from 'drizzle-orm';
import { findUser } from '../auth/directory.ts';
import type { Relay } from '../relay.ts';
import { rowsOf } from '../store/store.ts';
import { greetWithin } from '../transport/greeting.ts';
import { privateWorkspace } from '../workspaces/directory.ts';
import { DirectLink } from './direct-link.ts';
import { greetHost } from './greeting.ts';

/** Takes a socket from a host through `hello`, calls `known`, and then hands it to a link. */
export function acceptHost(relay: Relay, socket: Socket, address: string, known: () => void): Peer {
  let link: DirectLink | undefined;
  const peer: Peer = new Peer(socket, {
    request: (request) => (link ? link.request(request) : relay.door.inTurn('host', peer, () => hello(request))),
    frame: (channel, frame) => link?.frame(channel, frame),
    event: (name, data) => name === 'view.ended' && link?.viewEnded(data as Events['view.ended']),
    closed: (error) => link?.closed(error),
  });
  const greeted = greetWithin(peer);

  function hello(request: Request): Promise<Welcome> {
    return greetHost(relay, request, address, async ({ id, name, ownerId }) => {
      const [owner, home] = [await findUser(relay.db, ownerId), await privateWorkspace(relay.db, ownerId)];
      const fence = await nextFence(relay);
      link ??= new DirectLink(relay, peer, { id, name, owner: { id: owner.id, name: owner.name }, home }, fence);
      greeted();
      known();
    });
  }
  return peer;
}

/** A host uses a socket only once its `hello` is answered, so of two that it has used, the later has the higher. */
async function nextFence({ cluster, db }: Relay): Promise<number> {
  if (!cluster.shared) return performance.now();
  const [row] = await rowsOf<{ fence: string }>(db, sql`select pg_current_xact_id()::text as fence`);
  return Number(row?.fence);
}
