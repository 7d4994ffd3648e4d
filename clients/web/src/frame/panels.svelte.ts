import type { Workspace } from '@ptyline/protocol';
import { tick, type Component } from 'svelte';
import { MediaQuery } from 'svelte/reactivity';
import { device } from '../phone/device.svelte.ts';
import { recall, store } from '../state/stored.ts';
import type { IconName } from '../ui/Icon.svelte';

export interface Panel {
  id: string;
  label: string;
  icon: IconName;
  /** The component fills a column below the panel's heading, and is made anew for each workspace. */
  load: () => Promise<{ default: Component<{ workspace: Workspace }> }>;
}

/** What can be opened beside a workspace's terminals. */
// prettier-ignore
export const PANELS: Panel[] = [
  { id: 'notes', label: 'Notes', icon: 'notes', load: () => import('../notes/Notes.svelte') },
];

/** On a wide screen it stays as the person left it. On a narrow one it covers the terminal, so it opens only when asked. */
class SidePanel {
  element = $state<HTMLElement | null>(null);
  readonly #narrow = new MediaQuery('max-width: 760px');
  #id = $state(this.#narrow.current ? null : recall('localStorage', 'panel'));

  get open(): Panel | undefined {
    return PANELS.find(({ id }) => id === this.#id);
  }

  get covering(): boolean {
    return this.#narrow.current && this.open !== undefined;
  }

  /** It takes the keyboard before its content has loaded, so that nothing meant for it reaches a shell. */
  show(id: string | null): void {
    this.#id = id;
    store('localStorage', 'panel', id);
    void tick().then(() => {
      const field = device.touch ? null : this.element?.querySelector<HTMLElement>('[role=textbox]');
      (field ?? this.element)?.focus();
    });
  }

  toggle(id: string): void {
    this.show(this.#id === id ? null : id);
  }
}

export const sidePanel = new SidePanel();
