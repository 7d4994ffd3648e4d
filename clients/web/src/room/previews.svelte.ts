import { ROOM, type Preview } from '@ptyline/protocol';
import type { Attachment } from 'svelte/attachments';
import { SvelteMap, SvelteSet } from 'svelte/reactivity';
import { Polled } from '../glance/polled.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';

const EVERY_MS = 1000;

/** The screens of the cards that are in sight. One call asks for all, and only those that have changed are sent. */
export class Previews {
  readonly screens = new SvelteMap<string, Preview>();
  readonly #inSight = new SvelteSet<string>();
  readonly #polled: Polled<string[]>;

  /** It is made while a component starts. */
  constructor(relay: Relay, workspace: string) {
    const fetch = async (ids: string[]): Promise<string[]> => {
      const sessions = ids.map((id) => ({ id, seen: this.screens.get(id)?.version }));
      const { previews, missing } = await relay.client.call('workspace.previews', { workspace, sessions });
      for (const preview of previews) this.screens.set(preview.sessionId, preview);
      return missing;
    };
    this.#polled = new Polled(relay, () => {
      const ids = [...this.#inSight].slice(0, ROOM.previews);
      return ids.length > 0 ? { fetch: () => fetch(ids), everyMs: EVERY_MS } : null;
    });
  }

  /** Its host gave no answer. */
  isMissing(id: string): boolean {
    return this.#polled.value?.includes(id) ?? false;
  }

  /** For the element that shows a session. */
  showing(id: string): Attachment {
    return (element) => {
      const observer = new IntersectionObserver((entries) =>
        entries.at(-1)?.isIntersecting ? this.#inSight.add(id) : this.#inSight.delete(id),
      );
      observer.observe(element);
      return () => {
        observer.disconnect();
        this.#inSight.delete(id);
        this.screens.delete(id);
      };
    };
  }
}
