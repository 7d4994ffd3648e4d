import type { Client } from '@ptyline/client';
import { hasCode, type Input, type Session } from '@ptyline/protocol';
import { printable } from '@ptyline/terminal';
import type { Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';
import { isAttended, withHostKey } from '../ssh/host-key.ts';

export async function startOverSsh(
  invocation: Invocation,
  client: Client,
  input: Input<'session.start'>,
): Promise<Session> {
  // An older relay would pass over the profile, and start the program on a host.
  await client.call('ssh.list', {});
  const key = invocation.options.idempotencyKey;
  return withHostKey(invocation, client, () => client.call('session.start', input, key ? { key } : {}));
}

/** Says why the connection dropped. Gives the new session, if the person wants one. */
export async function offerToReconnect(
  invocation: Invocation,
  client: Client,
  session: Session,
): Promise<Session | null> {
  const { id, name, ssh, can } = session;
  invocation.note(`[${name} is disconnected. ${printable(ssh?.dropped ?? '')}]`);
  if (!can.manage) return null;
  // A key that was meant for the terminal must not answer for the person, so there is no default.
  const wanted = async (): Promise<boolean> => {
    const answer = await withPrompts((ask) => ask('Reconnect? [y/n]')).catch(() => 'n');
    return /^(y|yes|n|no)$/i.test(answer.trim()) ? /^y/i.test(answer.trim()) : wanted();
  };
  while (isAttended(invocation) && (await wanted())) {
    try {
      return await withHostKey(invocation, client, () =>
        client.call('session.restart', { session: id, lastDirectory: true }),
      );
    } catch (error) {
      if (!hasCode(error, 'ssh_failed', 'host_offline', 'timeout')) throw error;
      invocation.note(`[${printable(error.message)}]`);
    }
  }
  invocation.note(`[Reconnect with: ptyline restart ${name}]`);
  return null;
}
