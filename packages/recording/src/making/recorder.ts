import { Turn } from '@ptyline/system';
import type { Screen, Size } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { SCROLLBACK } from '../chunk.ts';
import { momentAfter, type Entry } from '../entries.ts';
import { Masker, type Masks } from '../masking/index.ts';
import { entriesOf, keyframeOf, pack, type Chunk } from './packing.ts';

const KiB = 1024;
/** A chunk is closed at this many bytes, with each entry counted as a few more than its data. */
const CHUNK_BYTES = 256 * KiB;
const ENTRY_BYTES = 16;
/** A seek plays at most about this much after its keyframe. */
const BETWEEN_KEYFRAMES = { bytes: 768 * KiB, chunks: 200 };
const TURN = 8;

/** A chunk as it was just made. */
export interface Made extends Chunk {
  /** The text that became final in it, for the search index. Only `recordings/search` reads it. */
  text: Uint8Array;
}

/**
 * Turns a session's entries into chunks. It has an emulator of its own, which sees only what is stored, so that no
 * keyframe can hold a masked or paused text.
 */
export class Recorder {
  readonly #screen: Screen = headlessScreen({ cols: 80, rows: 24 }, SCROLLBACK);
  readonly #masker: Masker;
  readonly #turn = new Turn(TURN);
  #made: Made[] = [];
  #filling: { start: Size & { keyframe: Uint8Array | null }; entries: Entry[]; bytes: number } | null = null;
  #sinceKeyframe = { bytes: Infinity, chunks: 0 };
  #seq = 0;
  #time = 0;

  private constructor(masks: Masks) {
    this.#masker = new Masker(masks);
  }

  /** `stored` are the closed chunks from the last keyframe on, which are all the state that there is: none for a new one. */
  static async after(stored: readonly Chunk[], masks: Masks): Promise<Recorder> {
    const recorder = new Recorder(masks);
    if (stored[0]) recorder.#screen.restore(keyframeOf(stored[0]), true);
    let bytes = 0;
    for (const chunk of stored) {
      for (const entry of entriesOf(chunk)) {
        await recorder.#show(entry);
        bytes += weightOf(entry);
      }
      [recorder.#seq, recorder.#time] = [chunk.seq + 1, chunk.endTime];
      recorder.#sinceKeyframe = { bytes, chunks: stored.length };
    }
    return recorder;
  }

  /** Each entry must start where the last ended. */
  async add(entry: Entry): Promise<void> {
    // A host's clock can be set back.
    const time = Math.max(this.#time, entry.time);
    const steady: Entry =
      entry.type === 'gap'
        ? { ...entry, time, to: { ...entry.to, time: Math.max(time, entry.to.time) } }
        : { ...entry, time };
    this.#time = momentAfter(steady).time;
    for (const masked of this.#masker.push(steady)) await this.#keep(masked);
    // Only here, since a masker cannot take over in the middle of what another let go at once.
    if (this.#filling && this.#filling.bytes >= CHUNK_BYTES) this.#close();
  }

  /** The chunks that have filled up since the last call. */
  take(): Made[] {
    return this.#made.splice(0);
  }

  /** Those, and all the rest so far. What the masker still holds back is an open chunk. */
  flush(): Made[] {
    this.#close();
    const held = this.#masker.held();
    const start = { ...this.#start(), seq: this.#seq, open: true };
    return [...this.take(), ...(held.length > 0 ? [{ ...pack(start, held), text: new Uint8Array() }] : [])];
  }

  /** All the rest, when no more will come. */
  async end(): Promise<Made[]> {
    for (const masked of this.#masker.end()) await this.#keep(masked);
    return this.flush();
  }

  async #keep(entry: Entry): Promise<void> {
    const filling = (this.#filling ??= { start: this.#start(), entries: [], bytes: 0 });
    filling.entries.push(entry);
    filling.bytes += weightOf(entry);
    await this.#show(entry);
  }

  #start(): Size & { keyframe: Uint8Array | null } {
    const { bytes, chunks } = this.#sinceKeyframe;
    const due = bytes >= BETWEEN_KEYFRAMES.bytes || chunks >= BETWEEN_KEYFRAMES.chunks;
    return { ...this.#screen.size, keyframe: due ? this.#screen.keyframe('full') : null };
  }

  #close(): void {
    if (!this.#filling) return;
    const { start, entries, bytes } = this.#filling;
    const before = start.keyframe ? { bytes: 0, chunks: 0 } : this.#sinceKeyframe;
    this.#sinceKeyframe = { bytes: before.bytes + bytes, chunks: before.chunks + 1 };
    this.#made.push({ ...pack({ ...start, seq: this.#seq++, open: false }, entries), text: new Uint8Array() });
    this.#filling = null;
  }

  async #show(entry: Entry): Promise<void> {
    if ('cols' in entry) this.#screen.resize(entry);
    if (!('data' in entry)) return;
    for (const piece of this.#screen.pieces(entry.data)) {
      this.#screen.write(piece);
      if (this.#turn.over) await this.#turn.next();
    }
  }
}

function weightOf(entry: Entry): number {
  return ENTRY_BYTES + ('data' in entry ? entry.data.length : 0);
}
