import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { HOLDER_SOCKET } from '../services/agent-host/src/holder/protocol.ts';
import { HolderLink } from '../services/agent-host/src/session/holder-link.ts';

/** Deletes a directory, after ending the sessions that are kept in it. They outlive their hosts. */
export async function removeLeftovers(directory: string): Promise<void> {
  const paths = existsSync(directory) ? readdirSync(directory, { recursive: true, encoding: 'utf8' }) : [];
  for (const path of paths.filter((each) => basename(each) === HOLDER_SOCKET)) {
    const holder = await HolderLink.adopt(join(directory, dirname(path)));
    holder?.link.send({ type: 'quit' });
    await holder?.link.sync();
  }
  rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
}
