import { toPtylineError } from '@ptyline/protocol';
import { admitStep } from '../files/transfers/steps.ts';
import type { Relay } from '../relay.ts';
import { followHosts } from './hosts/following.ts';
import { followPlacements } from './placements.ts';
import { acceptPassed } from './transfers.ts';

/** Makes this relay one of several nodes, if it is set up to be. Only then is the Redis client loaded. */
export async function joinCluster({ settings, cluster, id: relayId, keyring, logger }: Relay): Promise<void> {
  const url = settings.redisUrl;
  if (!url) return;
  const { RedisBus } = await import('./redis.ts');
  const secret = keyring.mac('cluster');
  await cluster.join(
    (events) => new RedisBus({ url, node: cluster.id, relayId, secret, logger }, events),
    (error) => logger.error({ reason: toPtylineError(error).message }, "cannot act on another node's message"),
  );
}

/** It comes once the registry is loaded, and resolves when this node knows what the others have. */
export async function followNodes(relay: Relay): Promise<void> {
  if (!relay.cluster.shared) return;
  acceptPassed(relay, (transfer, authorization) => admitStep(relay, transfer, authorization));
  await followPlacements(relay);
  await followHosts(relay);
}
