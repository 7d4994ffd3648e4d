import { concatBytes, LIMITS, UPLOAD_CALLS, validate, type Peer, type UploadCall } from '@ptyline/protocol';
import { momentAfter } from '@ptyline/recording';
import { entriesOf, Recorder, type Chunk, type Made } from '@ptyline/recording/making';
import { Masks } from '@ptyline/recording/masking';
import { LogReader } from '../log/reader.ts';
import { entriesFrom } from './entries.ts';
import type { Job, Progress, Tip } from './job.ts';

/** One session's turn ends after this many chunks or milliseconds, and the relay stores it in one transaction. */
const TURN = { chunks: 2, ms: 1000 };
/** The least speed, in bytes a millisecond, at which a link is waited for. */
const SLOWEST = 8;

/** One session's recorder, on one connection. After any failure it is dropped, and the next starts from the relay's. */
export class Take {
  readonly revision: number;
  readonly #peer: Peer;
  readonly #recorder: Recorder;
  readonly #basis: string;
  #at: Tip;
  #committed: number;

  private constructor(peer: Peer, recorder: Recorder, basis: string, at: Tip, revision: number) {
    [this.#peer, this.#recorder, this.#basis, this.#at] = [peer, recorder, basis, at];
    [this.#committed, this.revision] = [at.cursor, revision];
  }

  static async open(peer: Peer, job: Job): Promise<Take> {
    const opened = validate(UPLOAD_CALLS.open.output, await peer.call('open', { session: job.id }));
    const stored = opened.chunks.map(({ keyframe, data, ...head }) => ({
      ...head,
      keyframe: keyframe === null ? null : Buffer.from(keyframe, 'base64'),
      data: Buffer.from(data, 'base64'),
    }));
    const recorder = await Recorder.after(stored, new Masks(opened.patterns));
    const last = stored.at(-1);
    const at = last ? endOf(last) : { ...job.tip, cursor: 0, offset: 0, time: job.startedAt };
    return new Take(peer, recorder, opened.basis, at, job.revision);
  }

  async turn(job: Job): Promise<Progress> {
    const made: Made[] = [];
    const [records, ends] = [new LogReader(job.directory).records('cursor', this.#at.cursor), Date.now() + TURN.ms];
    let more = false;
    for (const entry of entriesFrom(records, this.#at, job)) {
      if ((more = made.length >= TURN.chunks || (made.length > 0 && Date.now() > ends))) break;
      await this.#recorder.add(entry);
      const { cols, rows } = 'cols' in entry ? entry : this.#at;
      this.#at = { ...momentAfter(entry), cols, rows };
      made.push(...this.#recorder.take());
    }
    if (!more) made.push(...(await this.#rest(job)));
    const complete = !more && typeof job.next === 'object';
    if (made.length > 0 || complete) await this.#append(job.id, made, complete);
    this.#committed = made.findLast(({ open }) => !open)?.endCursor ?? this.#committed;
    return { committed: this.#committed, read: this.#at.cursor, more };
  }

  async #rest({ next }: Job): Promise<Made[]> {
    if (next === 'output') return this.#recorder.flush();
    return next === 'stretch' ? this.#recorder.suspend() : this.#recorder.end();
  }

  async #append(session: string, made: Made[], complete: boolean): Promise<void> {
    const bytes = concatBytes(made.flatMap(({ keyframe, data, text }) => [keyframe ?? new Uint8Array(), data, text]));
    for (let cursor = 0; cursor < bytes.length; cursor += LIMITS.frameData)
      this.#peer.sendFrame(0, { type: 'output', cursor, data: bytes.subarray(cursor, cursor + LIMITS.frameData) });
    const chunks = made.map(({ keyframe, data, text, ...head }) => ({
      ...{ ...head, keyframe: keyframe && keyframe.length },
      ...{ data: data.length, text: text.length },
    }));
    const input: UploadCall<'append', 'input'> = { session, basis: this.#basis, chunks, complete };
    await this.#peer.call('append', input, { timeout: LIMITS.callTimeout + bytes.length / SLOWEST });
  }
}

function endOf(chunk: Chunk): Tip {
  const { cols, rows } = entriesOf(chunk).findLast((entry) => 'cols' in entry) ?? chunk;
  return { cursor: chunk.endCursor, offset: chunk.endOffset, time: chunk.endTime, cols, rows };
}
