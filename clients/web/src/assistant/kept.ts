import type { Relay } from '../state/relay.svelte.ts';

/** Gives the same thing for the same id, for as long as the same person is signed in. */
export function keptFor<Thing>(make: (relay: Relay, id: string) => Thing): (relay: Relay, id: string) => Thing {
  const kept = new WeakMap<Relay, Map<string, Thing>>();
  return (relay, id) => {
    const things = kept.get(relay) ?? new Map<string, Thing>();
    const thing = things.get(id) ?? make(relay, id);
    kept.set(relay, things.set(id, thing));
    return thing;
  };
}
