import { post } from '@ptyline/client';
import { isLocked, readOwnRelay, type RelayRecovery } from '@ptyline/system';
import { PtylineError } from '@ptyline/protocol';
import { inheritKeyring } from '../install/record.ts';
import type { Invocation } from '../invocation.ts';
import { loadBundle } from '../launch/service.ts';

export async function recover(invocation: Invocation, user: string | undefined): Promise<void> {
  const { home, env, agent } = invocation;
  if (agent !== undefined)
    throw new PtylineError('forbidden', 'An agent cannot recover an account. That takes a person.');
  await inheritKeyring(home, env);
  const relay = await loadBundle<RelayRecovery>('relay');
  const { code, url, expiresAt } = await relay.recoveryCode({ home, env }, user);
  const running = (await isLocked(home.relay)) && readOwnRelay(home);
  // A relay that runs can say at once whose link it is, or that it would refuse it.
  const checked = running
    ? await post(running.localUrl, 'auth.inspect', { code }).catch((error: PtylineError) => {
        if (error.code !== 'unreachable') throw error;
      })
    : undefined;
  const name = checked?.name ?? user;
  const link = `${url}/invite#${code}`;
  invocation.result({ link, expiresAt, name: name ?? null }, link);
  if (invocation.options.json) return;
  invocation.note(
    `${running ? 'Open this' : 'No relay is running in this home. Once yours is, open this'} in a browser, or run: ptyline login 'LINK'`,
    `It works once, for 15 minutes. It sets a new password for ${name ?? 'the owner'}, turns their two-step sign-in off and signs their devices out.`,
  );
}
