import type { SshProfile } from '@ptyline/protocol';
import { Listing } from '../state/listing.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';

const AFFECTING = new Set(['ssh', 'hosts', 'workspaces']);

/** The profiles that this person may use, kept current. It is made while a component starts. */
export function followProfiles(relay: Relay): Listing<SshProfile> {
  const profiles = new Listing(() => relay.client.call('ssh.list', {}));
  $effect(() => void (relay.online && profiles.refresh()));
  $effect(() =>
    relay.client.on('list.changed', ({ lists }) => {
      if (lists.some((list) => AFFECTING.has(list))) void profiles.refresh();
    }),
  );
  return profiles;
}
