import {
  hasCode,
  panesOf,
  ROOM,
  toPtylineError,
  type Layout,
  type Pane,
  type Session,
  type Split,
  type Tiling,
  type Workspace,
} from '@ptyline/protocol';
import { untrack } from 'svelte';
import { MediaQuery } from 'svelte/reactivity';
import { notices } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { closed, followed, opened, paneFor, replaced, resized, splitOff, tabOf } from './tiling.ts';

/** Where a session is to show: in a tab, beside the active pane, or in its place. */
export type Spot = 'tab' | Split['side'] | 'instead';

/** One person's tabs and panes for one workspace, kept in the relay. It is made while a component starts. */
export class Room {
  layout = $state.raw<Layout>({ tabs: [], active: null });
  loaded = $state(false);
  error = $state<string | null>(null);
  /** The active pane fills its tab. */
  zoomed = $state(false);
  readonly #relay: Relay;
  readonly #workspace: Workspace;
  readonly #narrow = new MediaQuery('max-width: 760px');
  #unsaved = false;
  #saving = false;

  constructor(relay: Relay, workspace: Workspace) {
    this.#relay = relay;
    this.#workspace = workspace;
    $effect(() => {
      if (relay.online) untrack(() => void (this.loaded ? this.save() : this.load()));
    });
    $effect(() => {
      const next = followed(this.layout, this.sessions);
      if (next !== this.layout) untrack(() => this.#change(next));
    });
  }

  get sessions(): Session[] {
    return this.#relay.sessionsByWorkspace.find(({ workspace }) => workspace === this.#workspace.name)?.sessions ?? [];
  }

  /** A phone has room for one pane. */
  get narrow(): boolean {
    return this.#narrow.current;
  }

  /** As the bar lists them. On a phone each pane is one, and the saved splits stay as they are. */
  get tabs(): Tiling[] {
    return this.narrow ? this.layout.tabs.flatMap(panesOf) : this.layout.tabs;
  }

  /** Undefined on the overview. */
  get tab(): Tiling | undefined {
    return tabOf({ ...this.layout, tabs: this.tabs }, this.layout.active);
  }

  get panes(): Pane[] {
    return this.tab ? panesOf(this.tab) : [];
  }

  async load(): Promise<void> {
    try {
      const layout = await this.#relay.client.call('workspace.layout', { workspace: this.#workspace.id });
      if (!this.loaded) [this.layout, this.loaded, this.error] = [layout, true, null];
    } catch (error) {
      if (!hasCode(error, 'disconnected', 'unreachable')) this.error = toPtylineError(error).message;
    }
  }

  /** Null goes to the overview. */
  activate(id: string | null): void {
    if (id === this.layout.active) return;
    this.zoomed = false;
    this.#change({ ...this.layout, active: id });
  }

  /** False, with a notice, if a limit leaves no room there. */
  hasRoom(spot: Spot): boolean {
    const tab = tabOf(this.layout, this.layout.active);
    const full =
      spot === 'tab'
        ? this.layout.tabs.length >= ROOM.tabs && `A room has at most ${ROOM.tabs} tabs. Close one.`
        : spot !== 'instead' &&
          tab &&
          panesOf(tab).length >= ROOM.panesInTab &&
          `A tab has at most ${ROOM.panesInTab} panes. Close one, or open a new tab.`;
    if (full) notices.show({ text: full, tone: 'error' });
    return !full;
  }

  show(session: Pane, spot: Spot = 'tab'): void {
    const [pane, { active }] = [paneFor(session), this.layout];
    if (spot === 'tab' && tabOf(this.layout, pane.id)) return this.activate(pane.id);
    if (!this.hasRoom(spot)) return;
    this.zoomed = false;
    if (spot === 'tab' || !active) this.#change(opened(this.layout, pane));
    else if (spot === 'instead') this.#change(replaced(this.layout, active, pane));
    else if (pane.id !== active) this.#change(splitOff(this.layout, active, spot, pane));
  }

  /** Their sessions keep running. */
  close(tiles: Tiling): void {
    const ids = panesOf(tiles).map(({ id }) => id);
    this.zoomed = false;
    this.#change(closed(this.layout, ids));
  }

  nextPane(): void {
    const at = this.panes.findIndex(({ id }) => id === this.layout.active);
    this.activate(this.panes[(at + 1) % this.panes.length]?.id ?? null);
  }

  /** The overview counts as the first tab. */
  turn(by: 1 | -1): void {
    const tabs = [undefined, ...this.tabs];
    const tab = tabs.at((tabs.indexOf(this.tab) + by) % tabs.length);
    this.activate((tab && panesOf(tab)[0]?.id) ?? null);
  }

  moveTab(by: 1 | -1): void {
    const { tabs, active } = this.layout;
    const tab = tabOf(this.layout, active);
    if (tab) {
      const others = tabs.filter((other) => other !== tab);
      this.#change({ active, tabs: others.toSpliced(Math.max(0, tabs.indexOf(tab) + by), 0, tab) });
    }
  }

  /** Call `save` when the drag ends. */
  resize(path: string, share: number): void {
    const { tab } = this;
    const tabs = this.layout.tabs.map((each) => (each === tab ? resized(each, path, share) : each));
    [this.layout, this.#unsaved] = [{ ...this.layout, tabs }, true];
  }

  /** One call at a time, so that the last layout is the one that stays. While offline it waits for the relay. */
  async save(): Promise<void> {
    if (this.#saving) return;
    this.#saving = true;
    try {
      while (this.#unsaved) {
        this.#unsaved = false;
        await this.#relay.client.call('workspace.arrange', { workspace: this.#workspace.id, layout: this.layout });
      }
    } catch (error) {
      this.#unsaved = true;
      if (!hasCode(error, 'disconnected', 'unreachable'))
        notices.show({ text: `The layout was not saved. ${toPtylineError(error).message}`, tone: 'error' });
    }
    this.#saving = false;
  }

  #change(layout: Layout): void {
    [this.layout, this.#unsaved] = [layout, true];
    void this.save();
  }
}
