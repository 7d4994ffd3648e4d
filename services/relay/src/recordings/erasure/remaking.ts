import type { Entry } from '@ptyline/recording';
import { Recorder, type Chunk, type Made } from '@ptyline/recording/making';
import type { Masks } from '@ptyline/recording/masking';
import type { RecordingRow } from '../directory.ts';

/** Chunks in one transaction, unless more share a match. */
const BATCH = 4;

/** A stored chunk, and the entries that it is to have. */
export interface Part {
  chunk: Chunk;
  entries: Entry[];
  changed: boolean;
  /** Its keyframe or its text may have what its entries do not. */
  stale: boolean;
}

/**
 * Gives runs of chunks to store in place of the old. A screen outlasts the bytes that drew it, so after a change each
 * chunk is made again, up to a keyframe that comes out as it was.
 */
export async function* remade(parts: AsyncIterable<Part[]>, row: RecordingRow, masks: Masks): AsyncGenerator<Made[]> {
  let recorder: Recorder | null = null;
  let sinceKeyframe: Chunk[] = [];
  const batch: Made[] = [];
  for await (const joined of parts) {
    for (const { chunk, entries, changed, stale } of joined) {
      if (changed || stale) recorder ??= await Recorder.after(sinceKeyframe, masks);
      const following = chunk.seq + 1 < row.chunks ? 'chunks' : row.complete ? 'nothing' : 'output';
      const made = await recorder?.remake(chunk, entries, following);
      if (made && (changed || stale || !sameKeyframe(made, chunk))) batch.push(made);
      else recorder = null;
      if (!recorder && batch.length > 0) yield batch.splice(0);
      if (chunk.keyframe) sinceKeyframe = [];
      sinceKeyframe.push(made ?? chunk);
    }
    if (batch.length >= BATCH) yield batch.splice(0);
  }
  if (batch.length > 0) yield batch;
}

function sameKeyframe({ keyframe: a }: Chunk, { keyframe: b }: Chunk): boolean {
  return a !== null && b !== null && Buffer.compare(a, b) === 0;
}
