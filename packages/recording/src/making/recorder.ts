import { Turn } from '@ptyline/system';
import type { Size } from '@ptyline/terminal';
import { momentAfter, slice, type Entry } from '../entries.ts';
import { Masker, type Masks } from '../masking/index.ts';
import type { RenderedLine } from './given.ts';
import { entriesOf, keyframeOf, pack, type Chunk } from './packing.ts';
import { Renderer } from './renderer.ts';
import { maskLines, maskRendered, packText } from './text.ts';

const KiB = 1024;
/** A chunk is closed at this many bytes, with each entry counted as a few more than its data, or at this much text. */
const CHUNK_BYTES = 256 * KiB;
const ENTRY_BYTES = 16;
/** A longer entry is cut, so that no chunk is much larger than the others. */
const LONGEST_ENTRY = 64 * KiB;
/** A seek plays at most about this much after its keyframe. */
const BETWEEN_KEYFRAMES = { bytes: 768 * KiB, chunks: 200 };

/** A chunk as it was just made. */
export interface Made extends Chunk {
  /** For the search index. `unpackText` reads it. */
  text: Uint8Array;
}

/**
 * Turns a session's entries into chunks. It has an emulator of its own, which sees only what is stored, so that no
 * keyframe can hold a masked or paused text.
 */
export class Recorder {
  readonly #renderer: Renderer;
  readonly #masks: Masks;
  readonly #masker: Masker;
  readonly #turn = new Turn();
  #made: Made[] = [];
  #filling: { start: Size & { keyframe: Uint8Array | null }; entries: Entry[]; bytes: number } | null = null;
  #sinceKeyframe = { bytes: Infinity, chunks: 0 };
  #seq = 0;
  #time = 0;

  private constructor(renderer: Renderer, masks: Masks) {
    this.#renderer = renderer;
    this.#masks = masks;
    this.#masker = new Masker(masks);
  }

  /** `stored` are the closed chunks from the last keyframe on, which are all the state that there is: none for a new one. */
  static async after(stored: readonly Chunk[], masks: Masks): Promise<Recorder> {
    const [first] = stored;
    const keyframe = first ? keyframeOf(first) : { cols: 80, rows: 24, data: new Uint8Array() };
    const start = first && { cursor: first.cursor, offset: first.offset, time: first.time };
    const recorder = new Recorder(new Renderer(keyframe, start), masks);
    let bytes = 0;
    for (const chunk of stored) {
      for (const entry of entriesOf(chunk)) {
        await recorder.#show(entry);
        bytes += weightOf(entry);
      }
      recorder.#renderer.take();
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
    if (!('data' in steady)) return this.#keep(this.#masker.push(steady));
    for (let from = steady.cursor; from < steady.cursor + steady.data.length; from += LONGEST_ENTRY)
      await this.#keep(this.#masker.push(slice(steady, from, from + LONGEST_ENTRY)));
  }

  /** The chunks that have filled up since the last call. */
  take(): Made[] {
    return this.#made.splice(0);
  }

  /** Those, and all the rest so far. What the masker still holds back is an open chunk. */
  flush(): Made[] {
    const held = this.#masker.held();
    if (!this.#filling && held.length === 0) return this.take();
    const lines = this.#renderer.take();
    const showing = this.#showingAfter(held);
    this.#close(lines, held.length === 0 ? showing : []);
    if (held.length === 0) return this.take();
    return [
      ...this.take(),
      { ...pack({ ...this.#start(), seq: this.#seq, open: true }, held), text: this.#text([], showing) },
    ];
  }

  /** All the rest, when a gap comes next. The screen's lines become final with the gap, as they do for a later recorder. */
  async suspend(): Promise<Made[]> {
    await this.#keep(this.#masker.end());
    return this.flush();
  }

  /** All the rest, when no more will come. */
  async end(): Promise<Made[]> {
    await this.#keep(this.#masker.end());
    if (this.#filling) this.#close(this.#renderer.end());
    return this.take();
  }

  /**
   * For an erasure: makes a stored chunk again from entries that are final, with the borders that it had. `following` is
   * what comes after it.
   */
  async remake(chunk: Chunk, entries: Entry[], following: 'chunks' | 'output' | 'nothing'): Promise<Made> {
    this.#sinceKeyframe = { bytes: chunk.keyframe ? Infinity : 0, chunks: 0 };
    const start = { ...this.#start(), seq: chunk.seq, open: chunk.open };
    if (chunk.open) return { ...pack(start, entries), text: this.#text([], this.#showingAfter(entries)) };
    for (const entry of entries) await this.#show(entry);
    const lines = following === 'nothing' ? this.#renderer.end() : this.#renderer.take();
    return { ...pack(start, entries), text: this.#text(lines, following === 'output' ? this.#showingAfter([]) : []) };
  }

  async #keep(entries: Entry[]): Promise<void> {
    // A full chunk is closed only when more comes, so that the last one is there to take the text on the screen. And only
    // here, since a masker cannot take over in the middle of what another let go at once.
    if (entries.length > 0 && Math.max(this.#filling?.bytes ?? 0, this.#renderer.characters) >= CHUNK_BYTES)
      this.#close(this.#renderer.take());
    for (const entry of entries) {
      const filling = (this.#filling ??= { start: this.#start(), entries: [], bytes: 0 });
      filling.entries.push(entry);
      filling.bytes += weightOf(entry);
      await this.#show(entry);
    }
  }

  #start(): Size & { keyframe: Uint8Array | null } {
    const { bytes, chunks } = this.#sinceKeyframe;
    const due = bytes >= BETWEEN_KEYFRAMES.bytes || chunks >= BETWEEN_KEYFRAMES.chunks;
    if (due) this.#renderer.conceal((lines) => maskLines(this.#masks, lines));
    return { ...this.#renderer.size, keyframe: due ? this.#renderer.keyframe('full') : null };
  }

  #close(lines: RenderedLine[], showing: RenderedLine[] = []): void {
    if (!this.#filling) return;
    const { start, entries, bytes } = this.#filling;
    const before = start.keyframe ? { bytes: 0, chunks: 0 } : this.#sinceKeyframe;
    this.#sinceKeyframe = { bytes: before.bytes + bytes, chunks: before.chunks + 1 };
    this.#made.push({
      ...pack({ ...start, seq: this.#seq++, open: false }, entries),
      text: this.#text(lines, showing),
    });
    this.#filling = null;
  }

  #text(lines: RenderedLine[], showing: RenderedLine[]): Uint8Array {
    return packText({ lines: maskRendered(this.#masks, lines), showing: maskRendered(this.#masks, showing) });
  }

  /** The lines that would be final if the session ended after these entries. They go to a copy, which is thrown away. */
  #showingAfter(held: Entry[]): RenderedLine[] {
    const copy = new Renderer({ ...this.#renderer.size, data: this.#renderer.keyframe('screens') });
    for (const entry of held) Array.from(copy.add(entry));
    return copy.end();
  }

  async #show(entry: Entry): Promise<void> {
    for (const steps = this.#renderer.add(entry); !steps.next().done;) if (this.#turn.over) await this.#turn.next();
  }
}

function weightOf(entry: Entry): number {
  return ENTRY_BYTES + ('data' in entry ? entry.data.length : 0);
}
