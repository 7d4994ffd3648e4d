import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import {
  decodeRecord,
  encodeRecord,
  jsonOf,
  positionAfter,
  type Gap,
  type Position,
  type RecordType,
  type Size,
} from './records.ts';
import { listSegments, segmentPath, sizeOf } from './segments.ts';

/** The host frees the log a file at a time. */
const SEGMENT_BYTES = 1024 * 1024;
/** While the disk takes nothing, this much of the newest output waits in memory, so that the screen can be rebuilt. */
const WAITING_BYTES = 512 * 1024;
const RETRY = 500;

export interface WriterOptions {
  directory: string;
  spoolBytes: number;
  /** `problem` has changed. */
  changed(): void;
}

/** A holder's side of its log. Appending never fails: what cannot be stored waits, and in the end becomes a gap. */
export class LogWriter {
  /** Why records are not reaching the disk. */
  problem: string | null = null;
  position: Position = { cursor: 0, offset: 0 };
  readonly #options: WriterOptions;
  #waiting: { at: Position; bytes: Buffer }[] = [];
  #waitingBytes = 0;
  #gap: { at: Position; to: Gap } | null = null;
  /** The terminal's size before the first waiting record. */
  #size: Size = { cols: 0, rows: 0 };
  #segment: { fd: number; bytes: number } | null = null;
  #spooled = 0;

  constructor(options: WriterOptions) {
    this.#options = options;
  }

  /** The encoded records that follow those on disk. */
  get unstored(): { at: Position; bytes: Buffer }[] {
    const gap = this.#gap && {
      at: this.#gap.at,
      bytes: encodeRecord('gap', this.#gap.at, Buffer.from(JSON.stringify(this.#gap.to))),
    };
    return gap ? [gap, ...this.#waiting] : this.#waiting;
  }

  append(type: RecordType, data: Buffer): Buffer {
    const at = this.position;
    const bytes = encodeRecord(type, at, data);
    this.position = positionAfter({ type, data, ...at });
    this.#waiting.push({ at, bytes });
    this.#waitingBytes += bytes.length;
    if (!this.problem) this.#flush();
    while (this.#waitingBytes > WAITING_BYTES && this.#waiting.length > 1) {
      const start = this.#gap?.at ?? this.#waiting[0]?.at ?? at;
      this.#shift();
      this.#gap = { at: start, to: { ...(this.#waiting[0]?.at ?? at), ...this.#size, reason: this.problem ?? '' } };
    }
    return bytes;
  }

  #shift(): void {
    const bytes = this.#waiting.shift()?.bytes ?? Buffer.alloc(0);
    this.#waitingBytes -= bytes.length;
    // Only a record this small can be a resize, which spares decoding the large ones.
    const record = bytes.length < 64 ? decodeRecord(bytes)?.record : undefined;
    if (record?.type === 'resize') this.#size = jsonOf<Size>(record);
  }

  #flush(): void {
    const before = this.problem;
    try {
      for (const { at, bytes } of [...this.unstored]) {
        this.#store(at, bytes);
        if (this.#gap) this.#gap = null;
        else this.#shift();
      }
      this.problem = null;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      this.problem = code === 'ENOSPC' || code === 'EDQUOT' ? 'the disk is full' : message;
      setTimeout(() => this.#flush(), RETRY);
    }
    if (this.problem !== before) this.#options.changed();
  }

  #store(at: Position, bytes: Buffer): void {
    const { directory, spoolBytes } = this.#options;
    if (this.#spooled + bytes.length > spoolBytes) {
      // The host deletes old files without telling.
      this.#spooled = listSegments(directory).reduce((sum, segment) => sum + sizeOf(segment), 0);
      if (this.#spooled + bytes.length > spoolBytes) throw new Error('the spool is at its cap');
    }
    if (!this.#segment || this.#segment.bytes >= SEGMENT_BYTES) {
      const fd = openSync(segmentPath(directory, at), 'w', 0o600);
      if (this.#segment) closeSync(this.#segment.fd);
      this.#segment = { fd, bytes: 0 };
    }
    const segment = this.#segment;
    try {
      for (let done = 0; done < bytes.length;)
        done += writeSync(segment.fd, bytes, done, bytes.length - done, segment.bytes + done);
    } catch (error) {
      try {
        ftruncateSync(segment.fd, segment.bytes);
      } catch {
        // The write's error names the cause, and the next try writes over what it left.
      }
      if (segment.bytes === 0) {
        this.#segment = null;
        closeSync(segment.fd);
      }
      throw error;
    }
    segment.bytes += bytes.length;
    this.#spooled += bytes.length;
  }
}
