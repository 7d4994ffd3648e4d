import { systemClock, toPtylineError, type Clock, type PtylineError } from '@ptyline/protocol';
import type { Playhead, Target } from './playhead.ts';

/** With `skipIdle`, no silence lasts longer than this many milliseconds of the recording. */
const LONGEST_IDLE = 1500;
/** Milliseconds between steps: at least a frame, and at most what lets a clock on the page run smoothly. */
const STEP = { least: 16, most: 200 };

/** Plays a recording in time. The web app, `ptyline replay` and an exported page each put controls on it. */
export class Player {
  /** Unix milliseconds in the recording. */
  time = 0;
  playing = false;
  /** It has played all that there is so far. */
  ended = false;
  speed = 1;
  skipIdle = true;
  /** Why it stopped, until the next seek or play. */
  error: PtylineError | null = null;
  readonly playhead: Playhead;
  readonly #changed: () => void;
  readonly #clock: Clock;
  #work = Promise.resolve();
  #wanted: Target | null = null;
  #steppedAt = 0;
  #cancelStep = (): void => undefined;

  /** It shows nothing until the first `seek`. */
  constructor(playhead: Playhead, changed: () => void, clock: Clock = systemClock) {
    this.playhead = playhead;
    this.#changed = changed;
    this.#clock = clock;
  }

  /**
   * Of the seeks that wait for one in progress, only the last is made. A cursor can stand for a long silence, and
   * `time` says where in that the clock is set.
   */
  seek(target: Target, time = 'time' in target ? target.time : 0): Promise<void> {
    this.#wanted = target;
    return this.#inTurn(async () => {
      if (this.#wanted !== target) return;
      await this.playhead.seek(target);
      const { position, gap } = this.playhead;
      const next = await this.playhead.peek();
      const reached = gap?.time ?? position.time;
      this.time = Math.max(reached, Math.min(time, next?.time ?? position.time));
      [this.ended, this.error, this.#steppedAt] = [!next, null, this.#clock.now()];
    });
  }

  play(): void {
    if (this.playing) return;
    [this.playing, this.error, this.#steppedAt] = [true, null, this.#clock.now()];
    this.#stepIn(0);
    this.#changed();
  }

  pause(): void {
    this.playing = false;
    this.#cancelStep();
    this.#changed();
  }

  #stepIn(milliseconds: number): void {
    this.#cancelStep();
    this.#cancelStep = this.#clock.after(milliseconds, () => void this.#inTurn(() => this.#step()));
  }

  async #step(): Promise<void> {
    if (!this.playing) return;
    const now = this.#clock.now();
    // Time that went on waiting for a chunk, or in a tab that slept, is not made up for.
    const time = this.time + Math.min(now - this.#steppedAt, 2 * STEP.most) * this.speed;
    this.#steppedAt = now;
    await this.playhead.advance({ time });
    const next = await this.playhead.peek();
    this.ended = !next;
    if (!next) return void ([this.time, this.playing] = [this.playhead.position.time, false]);
    this.time = this.skipIdle ? Math.max(time, next.time - LONGEST_IDLE) : time;
    if (this.playing) this.#stepIn(Math.min(STEP.most, Math.max(STEP.least, (next.time - this.time) / this.speed)));
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return (this.#work = this.#work
      .then(work)
      .catch((error: unknown) => void ([this.error, this.playing] = [toPtylineError(error), false]))
      .then(this.#changed));
  }
}
