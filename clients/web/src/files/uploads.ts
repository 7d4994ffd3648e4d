import { SvelteSet } from 'svelte/reactivity';
import type { Relay } from '../state/relay.svelte.ts';
import type { Upload } from './upload.svelte.ts';

const lists = new WeakMap<Relay, SvelteSet<Upload>>();

/** The uploads of whoever is signed in. They go on while the person moves about the app. */
export function uploadsOf(relay: Relay): SvelteSet<Upload> {
  const list = lists.get(relay) ?? new SvelteSet();
  lists.set(relay, list);
  return list;
}
