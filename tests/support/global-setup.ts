import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { openPglite } from '../../services/relay/src/store/pglite.ts';
import { migrate } from '../../services/relay/src/store/store.ts';

const inRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const [WORKER, MIGRATIONS] = [inRoot('dist/relay/pglite.js'), inRoot('dist/relay/migrations')];
const CACHE = inRoot('node_modules/.cache/empty-database');

/** Provides a migrated PGlite database with no rows. Making one takes seconds, so it is kept while its makings stand. */
export default async function setup(project) {
  const makings = [
    WORKER,
    inRoot('package-lock.json'),
    ...readdirSync(MIGRATIONS).map((name) => join(MIGRATIONS, name)),
  ];
  const digest = makings.reduce((hash, path) => hash.update(readFileSync(path)), createHash('sha256')).digest('hex');
  const database = join(CACHE, digest);
  if (!existsSync(database)) {
    rmSync(CACHE, { recursive: true, force: true });
    mkdirSync(CACHE, { recursive: true });
    const fresh = join(mkdtempSync(join(CACHE, 'new-')), 'database');
    const driver = await openPglite(fresh, pathToFileURL(WORKER), console.error);
    await migrate(driver.db, MIGRATIONS).finally(() => driver.close());
    renameSync(fresh, database);
  }
  project.provide('emptyDatabase', database);
}
