import { accessSync, constants, statSync } from 'node:fs';
import type { StoppedRelay } from '@ptyline/system';
import { isLoopback } from '@ptyline/system';
import { cannot } from '../exchange/saving.ts';
import { usage, type Invocation } from '../invocation.ts';
import { loadBundle } from '../launch/service.ts';
import { forgetLogin, readLogin } from '../login.ts';
import { showProgress } from '../progress.ts';

export async function restore(invocation: Invocation, file: string): Promise<void> {
  const { home, env } = invocation;
  const found = await cannot('read', file, () => (accessSync(file, constants.R_OK), statSync(file)));
  // It is read twice: once to check it, before anything is changed.
  if (!found.isFile()) throw usage(`${file} is not a regular file. Name a backup.`);
  const login = readLogin(home);
  const relay = await loadBundle<StoppedRelay>('relay');
  const { archive, skipped, loginWorks } = await showProgress(invocation, (show) => {
    show(`Checking ${file}`);
    const progress = (read: number): void =>
      show(read < found.size ? `Restored ${Math.floor((100 * read) / found.size)}%` : 'Building indexes');
    return relay.restore({ home, env }, { file, login: login?.refreshToken ?? login?.token, progress });
  });
  const { createdAt, relayId } = archive;
  // A relay that starts signs in a CLI that has no login.
  if (login && !loginWorks && (login.relayId === relayId || isLoopback(login.url))) forgetLogin(home);
  if (skipped.length > 0) invocation.note(`Left out, since they are not ptyline's: the tables ${skipped.join(', ')}.`);
  invocation.result(
    { createdAt, relayId, skipped },
    `Restored the database as of ${createdAt}. Start the relay with "ptyline up" or "ptyline relay".`,
    'Whatever was revoked, removed or erased since then is back.',
  );
}
