import { Fetched } from '../state/fetched.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';

/** An answer that is fetched again when the relay says that a list has changed. It is made while a component starts. */
export function following<Value>(
  relay: Relay,
  list: 'assistant' | 'usage',
  fetch: () => Promise<Value>,
): Fetched<Value> {
  const fetched = new Fetched(relay, fetch);
  $effect(() => relay.client.on('list.changed', ({ lists }) => void (lists.includes(list) && fetched.refresh())));
  return fetched;
}
