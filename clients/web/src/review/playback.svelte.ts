import type { Client } from '@ptyline/client';
import type { Recording } from '@ptyline/protocol';
import { Player, Playhead, type Entry } from '@ptyline/recording';
import type { Size } from '@ptyline/terminal';
import { createSubscriber } from 'svelte/reactivity';
import { PHONE_WIDTH } from '../terminal/fit.ts';
import { Projector } from './projector.ts';

/** A moment to go to. A cursor decides what shows; a time beside it only sets the clock. `text` is selected there. */
export type Spot = ({ time: number; cursor?: null } | { cursor: number; time?: number }) & {
  text?: string | undefined;
};

/** A recording that plays in one element of the page. Times are Unix milliseconds. */
export class Playback {
  /** False until there is a screen to show. */
  drawn = $state(false);
  /** The person has gone somewhere. Until then the last screen stands for the recording. */
  moved = $state(false);
  /** The screen is in the usual font, and scrolls. Made to fit a phone, it could not be read. */
  enlarged = $state(innerWidth < PHONE_WIDTH);
  readonly projector: Projector;
  readonly #recording: () => Recording;
  readonly #player: Player;
  readonly #subscribe = createSubscriber((update) => void (this.#changed = update));
  #changed = (): void => undefined;
  /** Where a seek in progress is going. */
  #heading = $state.raw<Spot | null>(null);
  #last: Spot | null = null;
  /** Stays set at the end of a recording that may grow. */
  #meantToPlay = $state(false);

  constructor(client: Client, recording: () => Recording, element: HTMLElement) {
    const { id } = recording();
    this.#recording = recording;
    this.projector = new Projector(element);
    const playhead = new Playhead(async (query) => {
      const wanted = 'time' in query ? { time: Math.floor(query.time) } : query;
      return (await client.call('recording.read', { recording: id, ...wanted })).chunks;
    }, this.projector.stage);
    this.#player = new Player(playhead, () => this.#changed());
  }

  get #state(): Player {
    this.#subscribe();
    return this.#player;
  }

  get start(): number {
    return Date.parse(this.#recording().startedAt);
  }

  get end(): number {
    return Math.max(Date.parse(this.#recording().endedAt), this.#state.time);
  }

  get time(): number {
    return Math.max(this.start, this.#heading?.time ?? this.#state.time);
  }

  get cursor(): number {
    return this.#state.playhead.position.cursor;
  }

  /** The screen's size, and the row that matters on it: that of a selected text, or else the cursor's. */
  get screen(): Size & { row: number } {
    this.#subscribe();
    return this.projector.screen;
  }

  get gap(): (Entry & { type: 'gap' }) | null {
    return this.#state.playhead.gap;
  }

  get error(): string | null {
    return this.#state.error?.message ?? null;
  }

  get seeking(): boolean {
    return this.#heading !== null;
  }

  get playing(): boolean {
    return this.#state.playing || (this.#meantToPlay && this.#growing && !this.error);
  }

  get speed(): number {
    return this.#state.speed;
  }

  set speed(speed: number) {
    this.#player.speed = speed;
    this.#changed();
  }

  get skipIdle(): boolean {
    return this.#state.skipIdle;
  }

  set skipIdle(skip: boolean) {
    this.#player.skipIdle = skip;
    this.#changed();
  }

  /** This moment as a link has it. Readers' recordings can start at different times, so it has the cursor too. */
  get moment(): { t: number; cursor: number | undefined } {
    return { t: Math.floor(this.time - this.start) / 1000, cursor: this.gap ? undefined : this.cursor };
  }

  get #growing(): boolean {
    return this.#recording().state !== 'ended';
  }

  showLast(): Promise<void> {
    return this.#show({ cursor: this.#recording().endCursor, time: this.end });
  }

  go(spot: Spot): Promise<void> {
    this.moved = true;
    return this.#show(spot);
  }

  skip(milliseconds: number): void {
    void this.go({ time: Math.max(this.start, Math.min(this.end, this.time + milliseconds)) });
  }

  toggle(): void {
    const pausing = this.playing;
    [this.#meantToPlay, this.moved] = [!pausing, true];
    if (pausing) return this.#player.pause();
    if (this.#player.ended && !this.#growing && !this.seeking) void this.go({ time: this.start });
    this.#player.play();
  }

  /** Draws the present moment afresh, as after a failure or an erasure. */
  redraw(): Promise<void> {
    return this.#show(this.#last ?? (this.gap ? { time: this.time } : { cursor: this.cursor, time: this.time }));
  }

  /** The recording has grown, or the relay is back. */
  async resume(): Promise<void> {
    if (this.error) await this.redraw();
    else if (!this.moved && this.cursor < this.#recording().endCursor) await this.showLast();
    if (this.#meantToPlay && !this.error && (this.#growing || this.cursor < this.#recording().endCursor))
      this.#player.play();
  }

  dispose(): void {
    this.#meantToPlay = false;
    this.#player.pause();
    this.projector.dispose();
  }

  async #show(spot: Spot): Promise<void> {
    const followed = this.playing;
    this.#heading = this.#last = spot;
    await this.#player.seek(typeof spot.cursor === 'number' ? { cursor: spot.cursor } : { time: spot.time }, spot.time);
    if (this.#heading !== spot) return;
    this.#heading = null;
    if (this.#player.error) return;
    [this.#last, this.drawn] = [null, true];
    this.projector.point(spot.text);
    this.#changed();
    if (followed && this.#meantToPlay) this.#player.play();
    else if (!this.#player.playing) this.#meantToPlay = false;
  }
}
