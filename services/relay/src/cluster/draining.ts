import type { Server } from 'node:http';
import { DirectLink } from '../hosts/direct-link.ts';
import type { Relay } from '../relay.ts';
import { UnderWay } from './under-way.ts';

/** Milliseconds for calls under way to finish, and for the whole drain: Docker kills 10 s after its SIGTERM. */
const DRAIN = { calls: 4000, passedOn: 1000, whole: 8000 };

/**
 * Gives the way to hand this node's work to the others. It takes no more connections, so a balancer tries the next
 * node. Each host and client is then asked to connect again, at a moment when it has no call under way.
 */
export function prepareDrain(relay: Relay, server: Server): () => Promise<void> {
  const { cluster, drain, links, connections, hosting, logger } = relay;
  if (!cluster.shared) return () => Promise.resolve();
  const requests = new UnderWay();
  server.prependListener('request', (_request, response) => {
    // A balancer would otherwise go on using the connections that it keeps open.
    if (relay.draining) response.setHeader('connection', 'close');
    response.once('close', requests.begin());
  });

  drain.waitFor(() => requests.none(DRAIN.calls));
  drain.waitFor(async () => {
    // A socket that had yet to say hello comes up in a later round.
    do await Promise.all([moveHosts(), ...connections.all.map((connection) => connection.move(DRAIN.calls))]);
    while (connections.all.length > 0 || ownHosts().length > 0);
    // Calls that another node sent before it heard of the moves are passed on.
    await cluster.caughtUp();
    await hosting.calls.none(DRAIN.passedOn);
  });
  const ownHosts = (): DirectLink[] =>
    links.all.filter((link) => link instanceof DirectLink && link.peer.open) as DirectLink[];
  const moveHosts = (): Promise<unknown> => Promise.all(ownHosts().map((link) => link.move(DRAIN.calls)));

  return () => {
    logger.info('draining');
    server.close();
    return drain.run(DRAIN.whole);
  };
}
