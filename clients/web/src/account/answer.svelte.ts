import { Fetched } from '../state/fetched.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';

/** One answer of the relay's about the person's own account, kept current. It is made while a component starts. */
export function aboutAccount<Value>(relay: Relay, fetch: () => Promise<Value>): Fetched<Value> {
  const fetched = new Fetched(relay, fetch);
  $effect(() =>
    relay.client.on('list.changed', ({ lists }) => {
      if (lists.includes('users') || lists.includes('tokens')) void fetched.refresh();
    }),
  );
  return fetched;
}
