import { toPtylineError } from '@ptyline/protocol';
import type { Relay } from '../relay.ts';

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
