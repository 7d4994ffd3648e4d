import { once } from 'node:events';
import { PassThrough, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import { archiveLines, VERSION } from '@ptyline/system';
import type { Keyring } from '../keyring.ts';
import { appliedMigrations } from '../store/catalogue.ts';
import type { Driver } from '../store/store.ts';

/** Most of an archive is chunks, which are compressed already. */
const GZIP = { level: constants.Z_BEST_SPEED, chunkSize: 256 * 1024 };

export function sealOfArchive(keyring: Keyring, sha256: string): string {
  return keyring.mac('backup', sha256).toString('hex');
}

/**
 * Gives an archive of the database as it is now, which is made as fast as it is read. `done` settles once the database
 * is let go: after the last byte, or when the stream is destroyed.
 */
export async function beginBackup(
  driver: Driver,
  keyring: Keyring,
  relayId: string,
  signal?: AbortSignal,
): Promise<{ bytes: Readable; done: Promise<void> }> {
  const migrations = await appliedMigrations(driver.db);
  const bytes = new PassThrough();
  const done = driver.snapshot((pages) => {
    const header = {
      version: VERSION,
      createdAt: new Date().toISOString(),
      relayId,
      keyringId: keyring.id,
      migrations,
    };
    const lines = archiveLines(header, pages, (sha256) => sealOfArchive(keyring, sha256));
    return pipeline(lines, createGzip(GZIP), bytes, { signal });
  });
  await Promise.race([once(bytes, 'readable'), done]);
  return { bytes, done };
}
