import type { Readable } from 'node:stream';
import { loadPrincipal } from '../access/principal.ts';
import { userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { beginBackup } from './backup.ts';

/** Milliseconds after which a reader that takes nothing is dropped, since the database keeps old rows for it. */
const STALLED = 300_000;
/** Bytes between checks that the reader's token still stands. */
const RECHECK = 1024 * 1024;

export function backupHandlers({ id, audit, db, driver, keyring }: Relay): Handlers<'backup'> {
  async function* whileAllowed(bytes: Readable, credentialId: string, stall: NodeJS.Timeout): AsyncGenerator<Buffer> {
    let unchecked = 0;
    for await (const part of bytes as AsyncIterable<Buffer>) {
      if ((unchecked += part.length) > RECHECK) {
        await loadPrincipal(db, credentialId, Infinity);
        unchecked = 0;
      }
      stall.refresh();
      yield part;
    }
  }

  return {
    async 'backup.create'(_input, context) {
      const { actor, address, call, download } = context;
      const file = { path: '/api/v1/backup/file', filename: `ptyline-${new Date().toISOString().slice(0, 10)}.gz` };
      if (!download) return file;
      await audit.record({ actor, action: 'backup.create', details: { address } });
      const { bytes, done } = await beginBackup(driver, keyring, id, call.signal);
      const stall = setTimeout(() => bytes.destroy(new Error('Its reader stopped reading.')), STALLED).unref();
      // The reader of `bytes` meets any failure.
      void done.catch(() => undefined).finally(() => clearTimeout(stall));
      const body = whileAllowed(bytes, userOf(context).credential.id, stall);
      download({ filename: file.filename, type: 'application/gzip', body });
      return file;
    },
  };
}
