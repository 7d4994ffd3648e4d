/** The relay's entry point. The CLI loads it for `ptyline relay`. */
import { hostname } from 'node:os';
import { fileURLToPath } from 'node:url';
import { newId, toPtylineError } from '@ptyline/protocol';
import { Masks } from '@ptyline/recording/masking';
import { lockDirectory, osUser, toName, type RelayLaunch, type RunningRelay } from '@ptyline/system';
import pino from 'pino';
import { ensureOwner } from './auth/owner.ts';
import { Keyring } from './keyring.ts';
import { discardImports } from './recordings/exchange/import.ts';
import { keepExpiring } from './recordings/keeping/retention.ts';
import { upgradeSessions } from './recordings/upgrade.ts';
import { Relay } from './relay.ts';
import { readSettings } from './settings.ts';
import { embeddedDirectory, MIGRATIONS, openStore } from './store/open.ts';
import { identity } from './store/schema.ts';
import { migrate } from './store/store.ts';
import { listen, serve } from './transport/server.ts';

export { recoveryCode } from './auth/recovery.ts';
export { backUp, restore } from './backup/offline.ts';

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
  await lockDirectory(launch.home.relay, 'relay');
  const { server, port } = await listen(settings.port, settings.listen);

  const lost = (error: unknown): never => {
    logger.fatal(
      { reason: toPtylineError(error).message },
      'cannot go on without the database; the sessions keep running',
    );
    process.exit(1);
  };
  const driver = await openStore(settings.databaseUrl, embeddedDirectory(launch.home), lost);
  const { db } = driver;
  await migrate(db, MIGRATIONS);
  const [known] = await db.select().from(identity);
  const keyring = Keyring.open(settings.keyring, known?.keyringId);
  const id = known?.relayId ?? newId('r');
  if (!known) await db.insert(identity).values({ relayId: id, keyringId: keyring.id });

  const everywhere = settings.listen === '0.0.0.0' || settings.listen === '::';
  const urlAt = (address: string): string => `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
  const url = settings.publicUrl ?? urlAt(everywhere ? hostname() : settings.listen);
  const relay = new Relay({ id, url, settings, logger, driver, keyring });
  await discardImports(db);
  await upgradeSessions(db);
  await relay.registry.load();
  await relay.approvals.review();
  await relay.invites.review();
  void relay.erasures.resume();
  relay.alerts.start();
  void relay.notes.stretches.settle();
  const owner = await ensureOwner(relay, settings.owner ?? toName(osUser(launch.env).name, 'owner'));
  const stopServing = serve(relay, server, fileURLToPath(new URL('../web', import.meta.url)));
  const stopExpiring = keepExpiring(relay);
  logger.info({ url, database: settings.databaseUrl ? 'postgres' : 'pglite' }, 'listening');

  return {
    relayId: id,
    url,
    port,
    ...owner,
    localUrl: urlAt(everywhere ? '127.0.0.1' : settings.listen),
    async close() {
      stopExpiring();
      relay.alerts.close();
      await stopServing();
      relay.approvals.close();
      await driver.close();
      logger.info('stopped; the sessions keep running');
    },
  };
}
