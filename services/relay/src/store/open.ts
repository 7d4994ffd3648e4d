import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Home } from '@ptyline/system';
import { openPglite } from './pglite.ts';
import { openPostgres } from './postgres.ts';
import type { Driver } from './store.ts';

/** These lie beside the bundle. */
export const MIGRATIONS: string = fileURLToPath(new URL('migrations', import.meta.url));
const WORKER = new URL('pglite.js', import.meta.url);

export function embeddedDirectory(home: Home): string {
  return join(home.relay, 'database');
}

/**
 * The server at `url` or, with none, PGlite in `directory`. `lost` is called if it can no longer be used. With `shared`,
 * other nodes may use the server too.
 */
export function openStore(
  url: string | undefined,
  directory: string,
  lost: (error: unknown) => void,
  shared = false,
): Promise<Driver> {
  return url ? openPostgres(url, lost, shared) : openPglite(directory, WORKER, lost);
}
