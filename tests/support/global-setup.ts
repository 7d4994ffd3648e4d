import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { openPglite } from '../../services/relay/src/store/pglite.ts';
import { openPostgres } from '../../services/relay/src/store/postgres.ts';
import { migrate } from '../../services/relay/src/store/store.ts';
import { SHORT_LIVED } from './machine.ts';
import { Postgres } from './postgres.ts';

const inRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const [WORKER, MIGRATIONS] = [inRoot('dist/relay/pglite.js'), inRoot('dist/relay/migrations')];
const CACHE = inRoot('node_modules/.cache/empty-database');

/** A migrated PGlite database with no rows. Making one takes seconds, so it is kept while its makings stand. */
async function emptyPglite() {
  const makings = [
    WORKER,
    inRoot('package-lock.json'),
    ...readdirSync(MIGRATIONS).map((name) => join(MIGRATIONS, name)),
  ];
  const digest = makings
    .reduce((hash, path) => hash.update(path).update(readFileSync(path)), createHash('sha256'))
    .digest('hex');
  const database = join(CACHE, digest);
  if (!existsSync(database)) {
    for (const flag of SHORT_LIVED) setFlagsFromString(flag);
    rmSync(CACHE, { recursive: true, force: true });
    mkdirSync(CACHE, { recursive: true });
    const fresh = join(mkdtempSync(join(CACHE, 'new-')), 'database');
    const driver = await openPglite(fresh, pathToFileURL(WORKER), console.error);
    await migrate(driver.db, MIGRATIONS).finally(() => driver.close());
    renameSync(fresh, database);
  }
  return database;
}

/** Starts the Postgres server that the test files share, with a migrated database for them to copy. */
export default async function setup(project) {
  project.provide('emptyDatabase', await emptyPglite());
  // No test stops this server, so it need not outlast a crash.
  const server = await Postgres.start('fsync=off', 'full_page_writes=off', 'max_connections=300');
  try {
    const template = await server.database();
    const driver = await openPostgres(template, console.error);
    await migrate(driver.db, MIGRATIONS).finally(() => driver.close());
    project.provide('postgres', { server: await server.database(), template: new URL(template).pathname.slice(1) });
  } catch (error) {
    await server.close();
    throw error;
  }
  return () => server.close();
}
