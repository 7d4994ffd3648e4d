import { createHash } from 'node:crypto';
import type { Chunk } from '@ptyline/recording/making';
import type { Keyring } from '../keyring.ts';
import type { RecordingRow } from './directory.ts';

/** The `sum` of no chunks. */
export const NOTHING: Buffer = Buffer.alloc(32);

export function macOfChunk(keyring: Keyring, recordingId: string, chunk: Chunk & { gaps: string | null }): Buffer {
  const { seq, open, cursor, offset, time, endCursor, endOffset, endTime, cols, rows, gaps } = chunk;
  const digests = [chunk.keyframe, chunk.data].map((part) => part && createHash('sha256').update(part).digest('hex'));
  const fields = [seq, open, cursor, offset, time, endCursor, endOffset, endTime, cols, rows, gaps];
  return keyring.mac('chunk', recordingId, ...fields, ...digests);
}

/** Adds chunks to a sum or, done again, takes them out. So one can be replaced without reading the others. */
export function toggled(sum: Buffer, macs: Buffer[]): Buffer {
  return macs.reduce((total, mac) => Buffer.from(total.map((byte, at) => byte ^ (mac[at] ?? 0))), sum);
}

export function sealOf(keyring: Keyring, row: Omit<RecordingRow, 'seal'>): Buffer {
  const { id, chunks, generation, complete, exitCode, signal, cursor, time, endCursor, endTime, sum } = row;
  const fields = [id, chunks, generation, complete, exitCode, signal, cursor, time, endCursor, endTime];
  return keyring.mac('recording', ...fields, sum.toString('hex'));
}
