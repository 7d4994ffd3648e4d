import type { Server } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { DirectLink } from '../hosts/direct-link.ts';
import type { Relay } from '../relay.ts';
import { UnderWay } from './under-way.ts';

/** Milliseconds. */
const DRAIN = {
  calls: 4000,
  /** For a socket that has only just opened to sign in. */
  hello: 1000,
  passedOn: 1000,
  /** Docker kills 10 s after its SIGTERM. */
  whole: 8000,
};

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
  let lastUpgrade = -Infinity;
  server.on('upgrade', () => (lastUpgrade = performance.now()));

  function moveAll(): Promise<unknown> {
    const own = links.all.filter((link) => link instanceof DirectLink);
    return Promise.all([...own, ...connections.all].map((each) => each.move(DRAIN.calls)));
  }

  drain.waitFor(() => requests.none(DRAIN.calls));
  drain.waitFor(async () => {
    const greeted = sleep(Math.max(0, lastUpgrade + DRAIN.hello - performance.now()));
    await Promise.all([moveAll(), greeted.then(moveAll)]);
    // Calls that another node sent before it heard of the moves are passed on.
    await cluster.caughtUp();
    await hosting.calls.none(DRAIN.passedOn);
  });

  return () => {
    logger.info('draining');
    server.close();
    return drain.run(DRAIN.whole);
  };
}
