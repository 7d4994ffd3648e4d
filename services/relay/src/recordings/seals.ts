import { createHash } from 'node:crypto';
import type { Chunk } from '@ptyline/recording/making';
import type { Keyring } from '../keyring.ts';
import type { RecordingRow } from './directory.ts';

/** The `sum` of no chunks. */
export const NOTHING: Buffer = Buffer.alloc(32);

type Sealed = Omit<Chunk, 'keyframe' | 'data'> & { gaps: string | null };

export function macOfChunk(keyring: Keyring, recordingId: string, chunk: Chunk & Sealed): Buffer {
  const digest = (part: Uint8Array): string => createHash('sha256').update(part).digest('hex');
  return macOfDigested(keyring, recordingId, {
    ...chunk,
    keyframe: chunk.keyframe && digest(chunk.keyframe),
    data: digest(chunk.data),
  });
}

/** Its contents are given as their SHA-256 in hex. */
export function macOfDigested(
  keyring: Keyring,
  recordingId: string,
  chunk: Sealed & { keyframe: string | null; data: string },
): Buffer {
  const { seq, open, cursor, offset, time, endCursor, endOffset, endTime, cols, rows, gaps, keyframe, data } = chunk;
  const fields = [seq, open, cursor, offset, time, endCursor, endOffset, endTime, cols, rows, gaps];
  return keyring.mac('chunk', recordingId, ...fields, keyframe, data);
}

/** Adds chunks to a sum or, done again, takes them out. So one can be replaced without reading the others. */
export function toggled(sum: Buffer, macs: Buffer[]): Buffer {
  return macs.reduce((total, mac) => Buffer.from(total.map((byte, at) => byte ^ (mac[at] ?? 0))), sum);
}

export function sealOf(keyring: Keyring, row: Omit<RecordingRow, 'seal'>): Buffer {
  const { id, chunks, generation, complete, exitCode, signal, sum } = row;
  const span = [row.cursor, row.offset, row.time, row.endCursor, row.endOffset, row.endTime];
  return keyring.mac('recording', id, chunks, generation, complete, exitCode, signal, ...span, sum.toString('hex'));
}
