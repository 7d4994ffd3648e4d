/** What the CLI does with a home's database while no relay runs on it. Whoever can do this has the keys. */
import { createReadStream, existsSync, renameSync, rmSync } from 'node:fs';
import { hasCode, PtylineError } from '@ptyline/protocol';
import { fromNewer, lockDirectory, readArchive, type Archive, type StoppedRelay } from '@ptyline/system';
import { loadPrincipal, SYSTEM } from '../access/principal.ts';
import { AuditLog } from '../audit/log.ts';
import { Jwts } from '../auth/jwt.ts';
import { Keyring } from '../keyring.ts';
import { readSettings } from '../settings.ts';
import { appliedMigrations } from '../store/catalogue.ts';
import { embeddedDirectory, MIGRATIONS, openStore } from '../store/open.ts';
import { identity } from '../store/schema.ts';
import { migrationsIn, type Db, type Driver } from '../store/store.ts';
import { beginBackup, sealOfArchive } from './backup.ts';
import { load, mustBeEmpty } from './load.ts';

const NO_FLAGS = { port: undefined, listen: undefined, publicUrl: undefined };

export const backUp: StoppedRelay['backUp'] = async ({ home, env }, save) => {
  const { databaseUrl, keyring: path } = readSettings({ home, env, ...NO_FLAGS });
  const directory = embeddedDirectory(home);
  if (!databaseUrl && !existsSync(directory)) return null;
  await lockDirectory(home.relay, 'relay');
  return withStore(databaseUrl, directory, async (driver) => {
    const { db } = driver;
    const applied = await appliedMigrations(db);
    const [known] = applied.length > 0 ? await db.select().from(identity) : [];
    if (!known) return null;
    const keyring = Keyring.open(path, known.keyringId);
    // It is not migrated, since a backup is what one takes before an upgrade. So only this release's log can be added to.
    if (applied.join() === migrationsIn(MIGRATIONS).join())
      await new AuditLog(db, keyring).record({
        actor: SYSTEM,
        action: 'backup.create',
        details: { via: "the relay's console" },
      });
    const { bytes, done } = await beginBackup(driver, keyring, known.relayId);
    const released = done.catch(() => undefined);
    return save(bytes).finally(() => (bytes.destroy(), released));
  });
};

export const restore: StoppedRelay['restore'] = async ({ home, env }, { file, login, progress }) => {
  const { databaseUrl, keyring: path } = readSettings({ home, env, ...NO_FLAGS });
  await lockDirectory(home.relay, 'relay');
  const archive = await readArchive(file, createReadStream(file));
  const keyring = keyringFor(archive, file, path);
  const known = migrationsIn(MIGRATIONS);
  if (archive.migrations.some((name) => !known.includes(name))) throw fromNewer(file, archive.version);

  const fill = async (driver: Driver): ReturnType<StoppedRelay['restore']> => {
    const skipped = await load(driver, {
      ...{ archive, keyring, migrations: MIGRATIONS, actor: SYSTEM },
      async read(take) {
        const bytes = createReadStream(file);
        const again = await readArchive(file, bytes, (page) => take(page).then(() => progress(bytes.bytesRead)));
        if (again.sha256 !== archive.sha256)
          throw new PtylineError('conflict', `${file} changed while it was being read. Try again.`);
      },
    });
    return { archive, skipped, loginWorks: await works(driver.db, new Jwts(keyring, archive.relayId), login) };
  };

  const directory = embeddedDirectory(home);
  if (databaseUrl)
    return withStore(databaseUrl, directory, async (driver) => {
      await mustBeEmpty(driver.db, archive, 'Create another, and name it in DATABASE_URL.');
      return fill(driver);
    });

  // It is filled under the name that a first start clears, so a restore that is killed leaves nothing in the way.
  const fresh = `${directory}.new`;
  const discard = (): void => rmSync(fresh, { recursive: true, force: true });
  discard();
  if (existsSync(directory)) {
    const fix = `Move ${directory} away, or set another PTYLINE_HOME.`;
    await withStore(undefined, directory, ({ db }) => mustBeEmpty(db, archive, fix));
    renameSync(directory, fresh);
  }
  try {
    const restored = await withStore(undefined, fresh, fill);
    renameSync(fresh, directory);
    return restored;
  } finally {
    discard();
  }
};

function keyringFor({ keyringId, sha256, seal }: Archive, file: string, path: string): Keyring {
  const keyring = Keyring.open(
    path,
    keyringId,
    `${file} needs the keyring ${keyringId} of the relay that made it. Copy that relay's keyring.json there, or name it in PTYLINE_KEYRING.`,
  );
  if (seal === sealOfArchive(keyring, sha256)) return keyring;
  throw new PtylineError('conflict', `${file} was altered after it was made. Use another backup.`);
}

async function works(db: Db, jwts: Jwts, token: string | undefined): Promise<boolean> {
  return jwts
    .read(['user', 'refresh'], token)
    .then(({ credential, expiresAt }) => loadPrincipal(db, credential, expiresAt))
    .then(
      () => true,
      () => false,
    );
}

async function withStore<T>(
  url: string | undefined,
  directory: string,
  use: (driver: Driver) => Promise<T>,
): Promise<T> {
  let lose: (error: unknown) => void = () => undefined;
  const lost = new Promise<never>((_resolve, reject) => (lose = reject));
  const driver = await openStore(url, directory, lose).catch((error: unknown) => {
    if (!url || !hasCode(error, 'conflict')) throw error;
    throw new PtylineError('conflict', 'The database in DATABASE_URL is in use. Stop every relay that uses it first.');
  });
  // A database that is lost answers nothing more, not even a close.
  return Promise.race([lost, use(driver).finally(() => driver.close())]);
}
