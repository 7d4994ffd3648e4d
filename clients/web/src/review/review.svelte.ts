import type { RecordingSummary, TimelineItem } from '@ptyline/protocol';
import { untrack } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';
import { Fetched } from '../state/fetched.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { theme } from '../state/theme.svelte.ts';
import { commandAt, endOf, hasFailed, itemAt, lastReached, startOf, type CommandItem } from './items.ts';
import { Opened } from './opened.svelte.ts';
import { Playback } from './playback.svelte.ts';
import { Timeline } from './timeline.svelte.ts';

/** How often a recording that may grow is asked about, in milliseconds. */
const GROWTH_MS = 2000;

/** One recording under review: its summary, timeline and player, kept in step. It is made while a component starts. */
export class Review {
  readonly summary: Fetched<RecordingSummary>;
  readonly timeline: Timeline;
  playback = $state.raw<Playback>();
  /** The commands that are open, by their cursors. */
  readonly opened = new SvelteMap<number, Opened>();
  readonly #relay: Relay;
  /** Several items can share a moment, so the one that was chosen is remembered for as long as the player stays. */
  #chosen = $state.raw<{ item: TimelineItem; time: number } | null>(null);

  constructor(relay: Relay, id: string) {
    this.#relay = relay;
    const summary = (this.summary = new Fetched(relay, () =>
      relay.client.call('recording.describe', { recording: id }),
    ));
    const timeline = (this.timeline = new Timeline(relay.client, id));
    const state = $derived(summary.value?.state);
    const contents = $derived(JSON.stringify(summary.value));

    // A host that was away brings events that belong anywhere in the timeline.
    $effect(() => void (state && relay.online && untrack(() => timeline.load('all'))));
    $effect(() => {
      if (!contents || !relay.online) return;
      untrack(() => {
        if (timeline.complete) void timeline.load('end').then(() => this.#refreshOpened());
        void this.playback?.resume();
      });
    });
    $effect(() => {
      if (state !== 'live' && state !== 'uploading') return;
      const timer = setInterval(
        () => !document.hidden && relay.online && !summary.busy && void summary.refresh(),
        GROWTH_MS,
      );
      return () => clearInterval(timer);
    });
    // Whoever erased something, it must not stay on this page.
    const generation = $derived(summary.value?.generation);
    let shown: number | undefined;
    $effect(() => {
      if (shown !== undefined && generation !== shown) untrack(() => void this.reload());
      shown = generation;
    });
    $effect(() => this.playback?.projector.paint(theme.scheme));
    $effect(() => () => timeline.dispose());
  }

  /** An attachment for the element that the recording plays in. There must be a summary. */
  readonly project = (element: HTMLElement): (() => void) =>
    untrack(() => {
      const first = this.summary.value;
      if (!first) throw new Error('There is no recording to play yet.');
      const made = (this.playback = new Playback(this.#relay.client, () => this.summary.value ?? first, element));
      return () => {
        made.dispose();
        if (this.playback === made) this.playback = undefined;
      };
    });

  /** The item of those shown that the player is at. */
  get current(): TimelineItem | undefined {
    const { playback, timeline } = this;
    if (!playback?.moved) return undefined;
    const chosen = this.chosen;
    if (chosen && timeline.shown.includes(chosen)) return chosen;
    return (
      (playback.gap || playback.seeking ? undefined : commandAt(timeline.shownCommands, playback.cursor)) ??
      itemAt(timeline.shown, playback.time)
    );
  }

  get chosen(): TimelineItem | undefined {
    return this.#chosen && this.#chosen.time === this.playback?.time ? this.#chosen.item : undefined;
  }

  async goTo(item: TimelineItem, spot = startOf(item)): Promise<void> {
    const { playback } = this;
    if (!playback) return;
    const mine = (this.#chosen = { item, time: spot.time ?? 0 });
    await playback.go(spot);
    if (this.#chosen === mine) this.#chosen = { item, time: playback.time };
  }

  /** To the start of the next or the previous command of those shown. */
  stepCommand(direction: 1 | -1): void {
    const command = this.#neighbour(this.timeline.shownCommands, direction, ({ cursor }) => cursor);
    if (command) void this.goTo(command);
  }

  /** To the screen as the next or the previous failure left it, going round at the ends. */
  stepFailure(direction: 1 | -1): void {
    const failures = this.timeline.shownCommands.filter(hasFailed);
    const command =
      this.#neighbour(failures, direction, ({ cursor, endCursor }) => endCursor ?? cursor) ??
      failures.at(direction > 0 ? 0 : -1);
    if (command) void this.goTo(command, endOf(command));
  }

  toggle(command: CommandItem): void {
    if (!this.opened.delete(command.cursor)) this.opened.set(command.cursor, new Opened(this.#relay.client, command));
  }

  /** After an erasure, nothing that was fetched before may stay on the page. */
  async reload(): Promise<void> {
    this.opened.clear();
    await Promise.all([this.summary.refresh(), this.timeline.load('all'), this.playback?.redraw()]);
  }

  #neighbour(
    commands: CommandItem[],
    direction: 1 | -1,
    cursorOf: (command: CommandItem) => number,
  ): CommandItem | undefined {
    const chosen = this.playback?.seeking ? commands.indexOf(this.chosen as CommandItem) : -1;
    if (chosen >= 0) return commands[chosen + direction];
    const here = this.playback?.moved ? this.playback.cursor : direction > 0 ? -1 : Infinity;
    return commands[
      direction > 0
        ? lastReached(commands, (each) => cursorOf(each) <= here) + 1
        : lastReached(commands, (each) => cursorOf(each) < here)
    ];
  }

  #refreshOpened(): void {
    for (const [cursor, opened] of this.opened) {
      const command = commandAt(this.timeline.commands, cursor);
      if (command && (opened.unfinished || opened.attempt.error)) void opened.load(command);
    }
  }
}
