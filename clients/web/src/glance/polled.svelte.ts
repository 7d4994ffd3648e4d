import { on } from 'svelte/events';
import { createSubscriber } from 'svelte/reactivity';
import type { Relay } from '../state/relay.svelte.ts';

const subscribe = createSubscriber((update) => on(document, 'visibilitychange', update));

function pageShows(): boolean {
  subscribe();
  return document.visibilityState === 'visible';
}

/**
 * Something that hosts measure only when asked. It is asked for only while the page shows and the relay is online, and is
 * made while a component starts.
 */
export class Polled<Value> {
  /** Undefined until there is an answer, and after a failure: an old measurement would pass for a present one. */
  value = $state.raw<Value>();

  /** `plan` gives the call and the pause before its repeat, if any. It starts over when something that it reads changes. */
  constructor(relay: Relay, plan: () => { fetch: () => Promise<Value>; everyMs: number | null } | null) {
    $effect(() => {
      const planned = relay.online ? plan() : null;
      if (!planned) return void (this.value = undefined);
      if (!pageShows()) return;
      let stopped = false;
      const ask = async (): Promise<void> => {
        const value = await planned.fetch().catch(() => undefined);
        if (stopped) return;
        this.value = value;
        if (planned.everyMs !== null) timer = setTimeout(() => void ask(), planned.everyMs);
      };
      let timer = setTimeout(() => void ask());
      return () => {
        stopped = true;
        clearTimeout(timer);
      };
    });
  }
}
