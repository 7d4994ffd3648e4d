import type { Role, Workspace } from '@ptyline/protocol';
import { tick, type Component } from 'svelte';
import { MediaQuery } from 'svelte/reactivity';
import { device } from '../phone/device.svelte.ts';
import { recall, store } from '../state/stored.ts';
import { describeShortcut, type Shortcut } from '../terminal/shortcuts.ts';
import type { IconName } from '../ui/Icon.svelte';
import type { MenuItem } from '../ui/menu-items.ts';

export interface Panel {
  id: string;
  label: string;
  icon: IconName;
  shortcut?: Shortcut;
  /** Observers do not have it. */
  operators?: true;
  /** The component fills a column below the panel's heading, and is made anew for each workspace. `session` is the active pane's. */
  load: () => Promise<{ default: Component<{ workspace: Workspace; session: string | undefined }> }>;
}

/** What can be opened beside a workspace's terminals. */
// oxfmt-ignore
export const PANELS: Panel[] = [
  { id: 'assistant', label: 'Assistant', icon: 'chat', shortcut: 'assistant', load: () => import('../assistant/Panel.svelte') },
  { id: 'notes', label: 'Notes', icon: 'notes', load: () => import('../notes/Notes.svelte') },
  { id: 'files', label: 'Files', icon: 'folder', operators: true, load: () => import('../files/Panel.svelte') },
];

export function panelsFor(role: Role | undefined): Panel[] {
  return role ? PANELS.filter(({ operators }) => !operators || role !== 'observer') : [];
}

/** On a wide screen it stays as the person left it. On a narrow one it covers the terminal, so it opens only when asked. */
class SidePanel {
  element = $state<HTMLElement | null>(null);
  /** Counts the times that it has given the keyboard back while it stayed open. */
  left = $state(0);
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
      const field = device.touch ? null : this.element?.querySelector<HTMLElement>('[role=textbox], textarea');
      (field ?? this.element)?.focus();
    });
  }

  /** Sends the person to the terminal. */
  leave(): void {
    if (this.covering) this.show(null);
    else this.left++;
  }

  toggle(id: string): void {
    this.show(this.#id === id ? null : id);
  }
}

export const sidePanel = new SidePanel();

export function panelItems(role: Role | undefined): MenuItem[] {
  return panelsFor(role).map(({ id, label, shortcut }) => ({
    label,
    ...(shortcut && { keys: describeShortcut(shortcut) }),
    run: () => sidePanel.show(id),
  }));
}
