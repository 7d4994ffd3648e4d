import type { Client } from '@ptyline/client';
import { PtylineError, unknownKeyIn } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';

/** Whether there is someone to ask. */
export function isAttended(invocation: Invocation): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY) && !invocation.options.json;
}

/** Runs `attempt`. Each first host key that stops it is shown to the person, and it runs again once they trust that. */
export async function withHostKey<T>(invocation: Invocation, client: Client, attempt: () => Promise<T>): Promise<T> {
  for (const trusted = new Set<string>(); ;) {
    try {
      return await attempt();
    } catch (error) {
      const key = unknownKeyIn(error);
      if (!key || trusted.has(key.fingerprint) || !isAttended(invocation)) throw error;
      if ((await client.ready()).actor.kind !== 'user') throw error;
      const { profile, fingerprint, account } = key;
      invocation.note(account);
      const answer = (await withPrompts((ask) => ask('Trust it? [y/N, or paste the fingerprint]'))).trim();
      if (!/^y(es)?$/i.test(answer) && answer !== fingerprint)
        throw new PtylineError(
          'host_key_unknown',
          `${answer.length > 3 ? 'That is another fingerprint. ' : ''}The key was not trusted, and nothing was sent.`,
        );
      await client.call('ssh.trust', { profile, fingerprint });
      trusted.add(fingerprint);
    }
  }
}
