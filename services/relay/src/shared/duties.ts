import { PtylineError, toPtylineError } from '@ptyline/protocol';
import { lt, sql } from 'drizzle-orm';
import { enforceLeases } from '../access/enforce.ts';
import { discardAbandonedImports } from '../recordings/exchange/import.ts';
import type { Relay } from '../relay.ts';
import { attempts, bulletins } from '../store/nodes-schema.ts';

/** Milliseconds between looks for what a node has left undone. One that freezes keeps its locks for a while. */
const ROUND = 10_000;

/** What a node does because there are others. It comes before anything is loaded, and gives the way to stop. */
export async function takeUpDuties(relay: Relay): Promise<() => void> {
  const { cluster, connections, settings, logger, alerts } = relay;
  if (!cluster.shared) return () => undefined;

  relay.bulletins.onOutage((milliseconds) => {
    const open = connections.all;
    if (milliseconds < settings.databaseGrace || open.length === 0) return;
    logger.warn({ sockets: open.length }, 'the database has been away too long to vouch for anyone');
    const why = 'The relay cannot reach its database, and so cannot check who may be here. Sessions keep running.';
    for (const { peer } of open) peer.close(new PtylineError('unreachable', why));
  });

  const tidy = (): Promise<void> =>
    relay.driver.locks
      .ifFree('tidying', () => tidyUp(relay))
      .catch((error: unknown) => logger.debug({ reason: toPtylineError(error).message }, 'cannot tidy up yet'));
  const rounds = setInterval(() => void tidy(), ROUND).unref();
  relay.bulletins.onRecheck(() => {
    alerts.start();
    return Promise.all([tidy(), relay.notes.stretches.settle()]);
  });
  await relay.bulletins.start();
  return () => {
    clearInterval(rounds);
    relay.bulletins.close();
  };
}

async function tidyUp(relay: Relay): Promise<void> {
  const { db, assistant, erasures } = relay;
  if (await assistant.interruptAbandoned()) await enforceLeases(relay, () => false);
  await discardAbandonedImports(relay);
  void erasures.resume();
  await db.delete(attempts).where(lt(attempts.expire, Date.now()));
  await db.delete(bulletins).where(lt(bulletins.createdAt, sql`now() - interval '10 minutes'`));
}
