import { download } from '@ptyline/client';
import { formatBytes, hasCode, PtylineError } from '@ptyline/protocol';
import { isLocked, isLoopback, type StoppedRelay } from '@ptyline/system';
import { connectRelay } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { loadBundle } from '../launch/service.ts';
import { chooseRelay } from '../login.ts';
import { showProgress } from '../progress.ts';
import { mustBeFree, saveArchive, type Saved } from './file.ts';

export async function backUp(invocation: Invocation, path: string): Promise<void> {
  await mustBeFree(path);
  const save = (bytes: AsyncIterable<Uint8Array>): Promise<Saved> =>
    showProgress(invocation, (show) => saveArchive(path, bytes, show));
  const { bytes, createdAt, relayId, keyringId, sha256 } = await fromAnywhere(invocation, save);
  invocation.result(
    { file: path, bytes, createdAt, relayId, keyringId, sha256 },
    `Saved the database as of ${createdAt} to ${path} (${formatBytes(bytes)}).`,
  );
  invocation.note(
    `The keyring is not in it, and a restore needs it. Keep a copy of the relay's keyring.json (${keyringId}) somewhere else.`,
  );
}

/** From the relay or, if that is this home's own and is not running, from its database. */
async function fromAnywhere(
  invocation: Invocation,
  save: (bytes: AsyncIterable<Uint8Array>) => Promise<Saved>,
): Promise<Saved> {
  const { home, env, agent, options } = invocation;
  const relay = options.local ? null : chooseRelay(invocation);
  let failure = new PtylineError(
    'needs_relay',
    `No relay has a database in ${home.root}. Set PTYLINE_HOME or DATABASE_URL as for the relay, or run: ptyline login`,
  );
  if (relay) {
    const client = await connectRelay(invocation).catch(async (error: unknown) => {
      const own = isLoopback(relay.url) && !env.PTYLINE_URL && !env.PTYLINE_TOKEN && !(await isLocked(home.relay));
      if (!own || !hasCode(error, 'unreachable')) throw error;
      failure = error;
    });
    if (client) {
      const { path } = await client.call('backup.create', {}).finally(() => client.close());
      return save(download(relay, path));
    }
  }
  if (agent !== undefined || env.PTYLINE_TOKEN)
    throw new PtylineError('forbidden', 'An agent or a token has only the rights that a running relay gives it.');
  const saved = await (await loadBundle<StoppedRelay>('relay')).backUp({ home, env }, save);
  if (!saved) throw failure;
  return saved;
}
