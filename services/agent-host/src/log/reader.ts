import { rmSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { endOf, LIMITS, type StreamItem } from '@ptyline/protocol';
import { readIfPresent } from '@ptyline/system';
import {
  decodeRecord,
  HEADER,
  jsonOf,
  peekRecord,
  positionAfter,
  type LogRecord,
  type Position,
  type Size,
} from './records.ts';
import { listSegments, sizeOf, type Segment } from './segments.ts';

/** Bytes of history in one answer to a view that is catching up. */
const HISTORY_PAGE = 256 * 1024;
/** Bytes of the newest records that stay readable while the disk takes none. */
const MOST_UNSTORED = 1024 * 1024;
const NEWLINE = 0x0a;

/** Between two offsets. */
export interface Span {
  since: number;
  until: number;
}

export function toStreamItem(record: LogRecord): StreamItem {
  const { type, cursor, data } = record;
  if (type === 'output' || type === 'text') return { type: 'output', cursor, data };
  return type === 'resize' ? { type, cursor, ...jsonOf<Size>(record) } : { type: 'pass', cursor, length: 1 };
}

/** A host's side of a log: it reads, and deletes what is old. */
export class LogReader {
  readonly #directory: string;
  #unstored: LogRecord[] = [];
  #unstoredBytes = 0;

  constructor(directory: string) {
    this.#directory = directory;
  }

  get unstored(): LogRecord[] {
    return [...this.#unstored];
  }

  /** Keeps a record that the holder could not store, until `allStored`. */
  remember(record: LogRecord): void {
    this.#unstored.push(record);
    this.#unstoredBytes += HEADER + record.data.length;
    while (this.#unstoredBytes > MOST_UNSTORED)
      this.#unstoredBytes -= HEADER + (this.#unstored.shift()?.data.length ?? 0);
  }

  allStored(): void {
    this.#unstored = [];
    this.#unstoredBytes = 0;
  }

  /** The records that end after `value`, as a cursor or an offset. A damaged record hides the rest of its file. */
  *records(key: keyof Position, value: number, damaged?: (where: string) => void): Generator<LogRecord> {
    const segments = listSegments(this.#directory);
    for (const segment of segments.slice(
      Math.max(
        0,
        segments.findLastIndex((each) => each[key] <= value),
      ),
    )) {
      for (const record of this.#stored(segment, damaged)) if (positionAfter(record)[key] > value) yield record;
    }
    yield* this.#unstored.filter((record) => positionAfter(record)[key] > value);
  }

  /** The records that touch any of the spans, in order. The others are passed over without being decoded. */
  *within(spans: Span[]): Generator<LogRecord> {
    const touches = (from: number, to: number): boolean =>
      spans.some(({ since, until }) => from <= until && since <= to);
    const segments = listSegments(this.#directory);
    for (const [index, { path, offset: first }] of segments.entries()) {
      if (!touches(first, segments[index + 1]?.offset ?? Infinity)) continue;
      const bytes = readIfPresent(path) ?? Buffer.alloc(0);
      for (let at = 0; at + HEADER <= bytes.length;) {
        const { offset, next } = peekRecord(bytes, at);
        if (touches(offset, offset + next - at - HEADER)) {
          const record = decodeRecord(bytes, at)?.record;
          if (!record || record.cursor >= (this.#unstored[0]?.cursor ?? Infinity)) break;
          yield record;
        }
        at = next;
      }
    }
    yield* this.#unstored.filter(({ offset, data }) => touches(offset, offset + data.length));
  }

  /** Where the first record that was written from `time` on starts, if there is one. */
  positionAt(time: number): Position | null {
    const before = listSegments(this.#directory).findLast(({ path }) => statSync(path).mtimeMs < time);
    for (const { cursor, offset, time: written } of this.records('cursor', before?.cursor ?? 0))
      if (written >= time) return { cursor, offset };
    return null;
  }

  /** The next stretch of the stream from `cursor`; nothing if that has been deleted or is in a gap. */
  items(cursor: number): StreamItem[] {
    const items: StreamItem[] = [];
    let run: Buffer[] = [];
    let [runStart, end] = [cursor, cursor];
    const closeRun = (): void => {
      const data = Buffer.concat(run);
      for (let at = 0; at < data.length; at += LIMITS.frameData) {
        items.push({ type: 'output', cursor: runStart + at, data: data.subarray(at, at + LIMITS.frameData) });
      }
      run = [];
    };
    for (const record of this.records('cursor', cursor)) {
      if (record.type === 'gap' || record.cursor > end || end - cursor >= HISTORY_PAGE) break;
      const item = toStreamItem(record);
      if (item.type === 'output') {
        run.push(record.data.subarray(end - record.cursor));
      } else {
        closeRun();
        items.push(item);
        runStart = endOf(item);
      }
      end = endOf(item);
    }
    closeRun();
    return items;
  }

  /** The first unbroken stretch of output that is kept between two offsets, up to a page of it. */
  output(since: number, until: number): { offset: number; data: Buffer } {
    const parts: Buffer[] = [];
    let offset: number | null = null;
    let end = since;
    for (const record of this.records('offset', since)) {
      if (record.type !== 'output') continue;
      if (record.offset >= until || (offset !== null && (record.offset > end || end - offset >= LIMITS.callData)))
        break;
      const from = Math.max(end, record.offset);
      offset ??= from;
      end = Math.min(until, record.offset + record.data.length);
      parts.push(record.data.subarray(from - record.offset, end - record.offset));
    }
    return { offset: offset ?? until, data: Buffer.concat(parts) };
  }

  /** The offset at which the last `lines` lines before `until` start, as tail(1) counts them. */
  tailOffset(lines: number, until: number): number {
    let [left, offset] = [lines, until];
    for (const segment of [null, ...listSegments(this.#directory).reverse()]) {
      for (const record of [...(segment ? this.#stored(segment) : this.#unstored)].reverse()) {
        if (left === 0) return offset;
        if (record.type !== 'output' || record.offset >= until) continue;
        // A newline that is the very last byte ends a line and does not start one.
        for (let at = Math.min(record.data.length, until - 1 - record.offset) - 1; at >= 0; at--) {
          if (record.data[at] === NEWLINE && --left === 0) return record.offset + at + 1;
        }
        offset = record.offset;
      }
    }
    return offset;
  }

  /**
   * Deletes files that lie wholly before a checkpoint's cursor. It spares a tail of `tail` positions, as far as the log
   * then fits in `mostBytes`: tiny records take many times their length on disk. All from `keepFrom` on stays.
   */
  trim(checkpoint: number, tail: number, mostBytes: number, keepFrom = Infinity): void {
    const segments = listSegments(this.#directory);
    let bytes = segments.reduce((sum, segment) => sum + sizeOf(segment), 0);
    for (const [index, segment] of segments.entries()) {
      const end = segments[index + 1]?.cursor ?? Infinity;
      if (end > keepFrom || end > checkpoint - (bytes > mostBytes ? 0 : tail)) return;
      bytes -= sizeOf(segment);
      rmSync(segment.path, { force: true });
    }
  }

  /** A file's records, short of any that are also in memory. */
  *#stored(segment: Segment, damaged?: (where: string) => void): Generator<LogRecord> {
    for (const record of recordsOf(segment, damaged))
      if (record.cursor < (this.#unstored[0]?.cursor ?? Infinity)) yield record;
  }
}

function* recordsOf({ path }: Segment, damaged?: (where: string) => void): Generator<LogRecord> {
  const bytes = readIfPresent(path) ?? Buffer.alloc(0);
  for (let at = 0; at < bytes.length;) {
    const decoded = decodeRecord(bytes, at);
    if (!decoded) return damaged?.(`byte ${at} of ${basename(path)}`);
    yield decoded.record;
    at = decoded.next;
  }
}
