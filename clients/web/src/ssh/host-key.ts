import type { Client } from '@ptyline/client';
import { PtylineError, unknownKeyIn } from '@ptyline/protocol';
import { mount, unmount } from 'svelte';

/** Runs `attempt`. Each first host key that stops it is shown to the person, and it runs again once they trust that. */
export async function withHostKey<T>(client: Client, attempt: () => Promise<T>): Promise<T> {
  for (const trusted = new Set<string>(); ;) {
    try {
      return await attempt();
    } catch (error) {
      const key = unknownKeyIn(error);
      if (!key || trusted.has(key.fingerprint)) throw error;
      const { profile, fingerprint, account } = key;
      const { default: HostKeyDialog } = await import('./HostKeyDialog.svelte');
      const action = async (): Promise<void> => {
        await client.call('ssh.trust', { profile, fingerprint });
        trusted.add(fingerprint);
      };
      await new Promise<void>((resolve) => {
        const onclose = (): void => resolve(unmount(dialog));
        const dialog = mount(HostKeyDialog, {
          target: document.body,
          props: { account, fingerprint, action, onclose },
        });
      });
      if (!trusted.has(fingerprint))
        throw new PtylineError('host_key_unknown', 'The key was not trusted, and nothing was sent.');
    }
  }
}
