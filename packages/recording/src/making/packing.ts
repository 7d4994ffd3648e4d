import { deflateSync, inflateSync } from 'node:zlib';
import type { WireChunk } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';
import type { ChunkHead } from '../chunk.ts';
import { decodeEntries, encodeEntries, momentAfter, type Entry } from '../entries.ts';

/** Bytes that one part of a chunk may inflate to. The keyframe of the largest screen fits. */
const MOST_INFLATED = 64 * 1024 * 1024;

/** A chunk as it is uploaded and stored. Its parts are deflated. */
export interface Chunk extends ChunkHead {
  /** Counts from 0 in its recording. */
  seq: number;
  /** It is the last, and will be replaced: it ends in what may be the first half of a secret. */
  open: boolean;
  /** The screen at its start. The first chunk has one, and enough others to bound the work of a seek. */
  keyframe: Uint8Array | null;
  data: Uint8Array;
}

/** `start` is the state before the first entry. */
export function pack(
  { seq, open, cols, rows, keyframe }: Size & Pick<Chunk, 'seq' | 'open' | 'keyframe'>,
  entries: readonly Entry[],
): Chunk {
  const [first, last] = [entries[0], entries.at(-1)];
  if (!first || !last) throw new Error('A chunk must have an entry.');
  const { cursor, offset, time } = first;
  const end = momentAfter(last);
  return {
    ...{ seq, open, cols, rows, cursor, offset, time },
    ...{ endCursor: end.cursor, endOffset: end.offset, endTime: end.time },
    keyframe: keyframe && deflateSync(keyframe),
    data: deflateSync(encodeEntries(entries)),
  };
}

export function entriesOf(chunk: Chunk): Entry[] {
  return decodeEntries(inflateSync(chunk.data, { maxOutputLength: MOST_INFLATED }), chunk);
}

/** Empty for a chunk that has none. */
export function keyframeOf({ cols, rows, keyframe }: Chunk): Size & { data: Uint8Array } {
  return { cols, rows, data: keyframe ? inflateSync(keyframe, { maxOutputLength: MOST_INFLATED }) : new Uint8Array() };
}

export function toWire(chunk: Chunk): WireChunk {
  const { cursor, offset, time, endCursor, endOffset, endTime, cols, rows, keyframe, data } = chunk;
  const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64');
  return {
    ...{ cursor, offset, time, endCursor, endOffset, endTime, cols, rows },
    keyframe: keyframe && base64(keyframe),
    data: base64(data),
  };
}
