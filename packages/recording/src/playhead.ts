import type { WireChunk } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';
import { unpack } from './chunk.ts';
import { momentAfter, slice, type Entry, type Moment } from './entries.ts';

/** A time takes in all that happened at it. A cursor takes in all that is before it. */
export type Target = { time: number } | { cursor: number };

/** Answers as `recording.read` does. */
export type Tape = (query: Target | { after: number }) => Promise<WireChunk[]>;

/** What a recording is played on. A `Screen` is one. */
export interface Stage {
  restore(keyframe: Size & { data: Uint8Array }, dropScrollback: boolean): unknown;
  pieces(bytes: Uint8Array): Iterable<Uint8Array>;
  write(bytes: Uint8Array): unknown;
  resize(size: Size): unknown;
  /** Hears of each gap that is played, however briefly. */
  gap?(gap: Entry & { type: 'gap' }): unknown;
}

/** Milliseconds of drawing before a key or a click gets a turn. */
const TURN = 30;

/** A position in a recording, and a stage that shows it. It holds only the chunks of one read. Calls must not overlap. */
export class Playhead {
  /** After the last entry that was played. */
  position: Moment = { cursor: 0, offset: 0, time: 0 };
  /** The gap that the position is in or just after. */
  gap: (Entry & { type: 'gap' }) | null = null;
  readonly #tape: Tape;
  readonly #stage: Stage;
  #chunks: WireChunk[] = [];
  /** What is left of the chunk in hand, last first. */
  #entries: Entry[] = [];

  constructor(tape: Tape, stage: Stage) {
    this.#tape = tape;
    this.#stage = stage;
  }

  /** Goes to any moment: a keyframe, then the entries from there. */
  async seek(target: Target): Promise<void> {
    const [first, ...rest] = await this.#tape(target);
    if (!first) return;
    const { keyframe, entries, cursor, offset, time, cols, rows } = await unpack(first);
    this.#stage.restore({ cols, rows, data: keyframe ?? new Uint8Array() }, true);
    [this.position, this.gap, this.#chunks, this.#entries] = [{ cursor, offset, time }, null, rest, entries.reverse()];
    await this.advance(target);
  }

  /** Plays everything from here to a later moment, or as far as the recording goes. */
  async advance(target: Target): Promise<void> {
    const end = 'cursor' in target ? target.cursor : Infinity;
    let turnEnds = performance.now() + TURN;
    while (this.position.cursor < end) {
      const next = this.#entries.at(-1) ?? (await this.peek());
      if (!next || ('time' in target && next.time > target.time)) return;
      this.#entries.pop();
      const entry = slice(next, 0, end);
      if ('data' in entry) {
        if (momentAfter(next).cursor > end) this.#entries.push(slice(next, end));
        for (const piece of this.#stage.pieces(entry.data)) {
          this.#stage.write(piece);
          if (performance.now() < turnEnds) continue;
          await new Promise((resolve) => setTimeout(resolve));
          turnEnds = performance.now() + TURN;
        }
      } else if ('cols' in entry) this.#stage.resize(entry);
      this.gap = entry.type === 'gap' ? entry : null;
      if (this.gap) this.#stage.gap?.(this.gap);
      this.position = momentAfter(entry);
    }
  }

  /** The next entry, without playing it. Null at the end, from where a live recording may yet grow. */
  async peek(): Promise<Entry | null> {
    const { cursor } = this.position;
    while (this.#entries.length === 0) {
      if (this.#chunks.length === 0) this.#chunks = await this.#tape({ after: cursor });
      const chunk = this.#chunks.shift();
      if (!chunk) return null;
      // The last chunk of a live recording comes again as it grows.
      const { entries } = await unpack(chunk);
      this.#entries = entries
        .filter((entry) => momentAfter(entry).cursor > cursor)
        .map((entry) => slice(entry, cursor))
        .reverse();
    }
    return this.#entries.at(-1) ?? null;
  }
}
