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
  /** Resizes before this cursor have been played. */
  #cursor = 0;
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
    const { log, screen } = this.#stream;
    // From one byte earlier, for a resize that lies exactly at the offset.
    for (const record of end > this.#offset ? log.records('offset', this.#offset - 1) : []) {
      if (record.offset >= end) break;
      if (record.type === 'resize' && record.cursor >= this.#cursor) this.transcript.resize(jsonOf<Size>(record));
      this.#cursor = Math.max(this.#cursor, positionAfter(record).cursor);
      if (record.type !== 'output') continue;
      this.missed ||= record.offset > this.#offset;
      const data = record.data.subarray(Math.max(0, this.#offset - record.offset), end - record.offset);
      for (const piece of screen.pieces(data)) {
        if (!noting) this.transcript.skim(piece);
        else
          for (const steps = this.transcript.follow(piece); !steps.next().done;)
            if (this.#turn.over) await this.#turn.next();
        if (this.#turn.over) await this.#turn.next();
      }
      this.#offset = Math.max(this.#offset, Math.min(end, positionAfter(record).offset));
    }
    this.missed ||= this.#offset < end;
    this.#offset = end;
  }
}
