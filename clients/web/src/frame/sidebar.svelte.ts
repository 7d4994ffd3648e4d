import { MediaQuery } from 'svelte/reactivity';
import { recall, store } from '../state/stored.ts';

/** On a wide screen it stays as the person left it. On a narrow one it covers the page, so it opens only when asked. */
class Sidebar {
  readonly #narrow = new MediaQuery('(max-width: 760px) or ((pointer: coarse) and (max-width: 960px))');
  #pinned = $state(recall('localStorage', 'sidebar') !== 'hidden');
  #pulled = $state(false);

  get shown(): boolean {
    return this.#narrow.current ? this.#pulled : this.#pinned;
  }

  get covering(): boolean {
    return this.#narrow.current && this.#pulled;
  }

  toggle(): void {
    if (this.#narrow.current) this.#pulled = !this.#pulled;
    else this.#pinned = !this.#pinned;
    store('localStorage', 'sidebar', this.#pinned ? null : 'hidden');
  }

  uncover(): void {
    this.#pulled = false;
  }
}

export const sidebar = new Sidebar();
