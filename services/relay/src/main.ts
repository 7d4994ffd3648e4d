/** The relay's entry point. The CLI loads it for `ptyline relay`. */
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toPtylineError } from '@ptyline/protocol';
import { Masks } from '@ptyline/recording/masking';
import { lockDirectory, osUser, toName, writeOwnRelay, type RelayLaunch, type RunningRelay } from '@ptyline/system';
import pino from 'pino';
import { followRights } from './access/enforce.ts';
import { addressesOf } from './addresses.ts';
import { ensureOwner } from './auth/owner.ts';
import { prepareDrain } from './cluster/draining.ts';
import { followNodes, joinCluster } from './cluster/joining.ts';
import { openInstallation } from './installation.ts';
import { serveMetrics } from './monitoring/listener.ts';
import { discardAbandonedImports } from './recordings/exchange/import.ts';
import { keepExpiring } from './recordings/keeping/retention.ts';
import { upgradeSessions } from './recordings/upgrade.ts';
import { Relay } from './relay.ts';
import { readSettings } from './settings.ts';
import { takeUpDuties } from './shared/duties.ts';
import { embeddedDirectory, openStore } from './store/open.ts';
import { followRenewals, readCertificate, type Certificate } from './transport/certificate.ts';
import { takePort } from './transport/port.ts';
import { listen, serve } from './transport/server.ts';

export { recoveryCode } from './auth/recovery.ts';
export { backUp, restore } from './backup/offline.ts';
export { retireKeys, rotateKeys } from './rotation.ts';

/** Throws what `start` would for a wrong setting, and touches nothing. */
export function check(launch: RelayLaunch): void {
  const { tls } = readSettings(launch);
  if (tls) readCertificate(tls);
}

export async function start(launch: RelayLaunch): Promise<RunningRelay> {
  const settings = readSettings(launch);
  // A log that cannot be written must not stop the relay.
  const logger = pino(
    {
      name: 'relay',
      level: settings.logLevel,
      base: {},
      formatters: { log: (fields) => new Masks().applyWithin(fields) },
    },
    pino.destination({ dest: 2, sync: true }).on('error', () => undefined),
  );
  const certificate = settings.tls && readCertificate(settings.tls);
  await lockDirectory(launch.home.relay, 'relay');
  const { server, port, renew } = await listen(settings.port, settings.listen, certificate);
  // A balancer passes a 503 on, but tries another node when it is refused.
  if (settings.redisUrl) server.close().closeAllConnections();
  const { url, localUrl } = addressesOf(settings, port, certificate?.leaf);
  const publish = (served: Certificate | undefined): void =>
    writeOwnRelay(launch.home, {
      url,
      localUrl,
      fingerprint: served?.leaf.fingerprint256 ?? null,
      keyring: resolve(settings.keyring),
    });
  publish(certificate);
  const stopRenewing =
    settings.tls &&
    certificate &&
    followRenewals(settings.tls, certificate, logger, (renewed) => (publish(renewed), renew(renewed)));

  const lost = (error: unknown): never => {
    logger.fatal(
      { reason: toPtylineError(error).message },
      'cannot go on without the database; the sessions keep running',
    );
    process.exit(1);
  };
  const driver = await openStore(
    settings.databaseUrl,
    embeddedDirectory(launch.home),
    lost,
    settings.redisUrl !== undefined,
  );
  const { db } = driver;
  const { id, keyring } = await openInstallation(driver, settings.keyring);

  const relay = new Relay({ id, url, settings, logger, driver, keyring });
  followRights(relay);
  await joinCluster(relay);
  const stopDuties = await takeUpDuties(relay);
  await discardAbandonedImports(relay);
  await upgradeSessions(db);
  await relay.registry.load();
  await relay.models.load();
  await followNodes(relay);
  await relay.assistant.start();
  await relay.approvals.review();
  await relay.invites.review();
  void relay.erasures.resume();
  relay.alerts.start();
  void relay.notes.stretches.settle();
  const owner = await ensureOwner(relay, settings.owner ?? toName(osUser(launch.env).name, 'owner'));
  const stopMetrics = await serveMetrics(relay);
  const stopServing = serve(relay, server, fileURLToPath(new URL('../web', import.meta.url)));
  const drain = prepareDrain(relay, server);
  if (settings.redisUrl) await takePort(server, port, settings.listen, 'Choose another with --port.');
  const stopExpiring = keepExpiring(relay);
  logger.info({ url, database: settings.databaseUrl ? 'postgres' : 'pglite' }, 'listening');

  return {
    relayId: id,
    url,
    port,
    ...owner,
    localUrl,
    async close() {
      await drain();
      stopRenewing?.();
      stopExpiring();
      relay.alerts.close();
      await relay.assistant.close();
      await stopServing();
      relay.approvals.close();
      stopDuties();
      await relay.cluster.leave();
      stopMetrics();
      await driver.close();
      logger.info('stopped; the sessions keep running');
    },
  };
}
