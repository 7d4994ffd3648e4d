import { PtylineError } from '@ptyline/protocol';
import { Turn } from '@ptyline/system';
import type { Transcript } from '@ptyline/terminal';
import { headlessTranscript } from '@ptyline/terminal/headless';
import { jsonOf, positionAfter, type Position, type Size } from '../log/records.ts';
import type { Stream } from '../session/stream.ts';

/** Bytes before the starting point that are played, to learn what the screen was there. */
const RUN_UP = 256 * 1024;
/** Bytes in one step, which bounds the text that is searched at once. */
const STEP = 256 * 1024;
/** How long it may parse before other work gets a turn. */
const TURN = 4;

export function mustBeWritten({ position }: Stream, offset: number): void {
  if (offset > position.offset)
    throw new PtylineError(
      'invalid_input',
      `Offset ${offset} is past the end of the output, which is at ${position.offset}.`,
    );
}

/** Plays a session's log into a transcript, at its own pace, so that no reader slows the session. */
export class Rereading {
  readonly transcript: Transcript;
  /** Some of the output is no longer kept. */
  missed = false;
  readonly #stream: Stream;
  readonly #use: 'search' | 'read';
  #offset = 0;
  /** Resizes and inserted text before this cursor have been played. */
  #cursor = 0;
  #floor = 0;
  readonly #turn = new Turn(TURN);

  private constructor(stream: Stream, use: 'search' | 'read') {
    this.#stream = stream;
    this.#use = use;
    this.transcript = headlessTranscript(stream.screen.size, use);
  }

  /** Starts with the screen as it was at `offset`, which is not below the reader's floor. Nothing from below it is played. */
  static async from(
    stream: Stream,
    offset: number,
    use: 'search' | 'read',
    floor: Position | undefined,
  ): Promise<Rereading> {
    mustBeWritten(stream, offset);
    const reading = new Rereading(stream, use);
    const keyframe = await stream.keyframe('screen', floor !== undefined);
    if (offset === stream.position.offset && keyframe.cursor === stream.position.cursor) {
      reading.transcript.resize(keyframe);
      reading.transcript.skim(keyframe.data);
      [reading.#offset, reading.#cursor] = [offset, keyframe.cursor];
      return reading;
    }
    reading.#offset = Math.max(floor?.offset ?? 0, offset - RUN_UP);
    reading.#floor = floor?.cursor ?? 0;
    if (reading.#offset > 0 && stream.screen.inputModes.alternateScreen)
      reading.transcript.skim(Buffer.from('\x1b[?1049h'));
    await reading.#play(offset, false);
    reading.missed = false;
    return reading;
  }

  get offset(): number {
    return this.#offset;
  }

  /** Plays some more, and at most up to `end`. */
  step(end: number): Promise<void> {
    return this.#play(Math.min(end, this.#offset + STEP), this.#use === 'search');
  }

  async #play(end: number, noting: boolean): Promise<void> {
    const { log, insertedTo } = this.#stream;
    const more = end > this.#offset || insertedTo > this.#cursor;
    // From one byte earlier, for a resize or inserted text that lies exactly at the offset.
    for (const record of more ? log.records('offset', this.#offset - 1) : []) {
      if (record.offset > end || (record.offset === end && (record.type === 'output' || record.cursor >= insertedTo)))
        break;
      const unplayed = record.cursor >= this.#cursor;
      this.#cursor = Math.max(this.#cursor, positionAfter(record).cursor);
      if (record.type === 'resize' && unplayed) this.transcript.resize(jsonOf<Size>(record));
      if (record.type === 'text' && unplayed && record.cursor >= this.#floor) await this.#write(record.data, noting);
      if (record.type !== 'output') continue;
      this.missed ||= record.offset > this.#offset;
      await this.#write(record.data.subarray(Math.max(0, this.#offset - record.offset), end - record.offset), noting);
      this.#offset = Math.max(this.#offset, Math.min(end, positionAfter(record).offset));
    }
    this.missed ||= this.#offset < end;
    this.#offset = end;
  }

  async #write(data: Buffer, noting: boolean): Promise<void> {
    for (const piece of this.#stream.screen.pieces(data)) {
      if (!noting) this.transcript.skim(piece);
      else
        for (const steps = this.transcript.follow(piece); !steps.next().done;)
          if (this.#turn.over) await this.#turn.next();
      if (this.#turn.over) await this.#turn.next();
    }
  }
}
