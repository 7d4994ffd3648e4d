import { inflateSync } from 'node:zlib';
import { entryFields, PtylineError, toPtylineError, UPLOAD, type UploadCall } from '@ptyline/protocol';
import { momentAfter } from '@ptyline/recording';
import { entriesOf, keyframeOf, type Made } from '@ptyline/recording/making';
import { LAST_TIME } from '../../store/columns.ts';

function bad(why: string): PtylineError {
  return new PtylineError('invalid_input', `The upload is refused: ${why}.`);
}

/** The chunks of an `append`, once each is seen to hold what its head says and to follow the one before. */
export function checkedChunks(heads: UploadCall<'append', 'input'>['chunks'], bytes: Buffer): Made[] {
  let at = 0;
  const take = (length: number): Buffer => bytes.subarray(at, (at += length));
  const made = heads.map(({ keyframe, data, text, ...head }) => ({
    ...{ ...head, keyframe: keyframe === null ? null : take(keyframe) },
    ...{ data: take(data), text: take(text) },
  }));
  if (at !== bytes.length) throw bad(`its chunks have ${at} bytes, and ${bytes.length} came`);
  for (const [index, chunk] of made.entries()) {
    const before = made[index - 1];
    if (before && (before.open || !follows(chunk, before))) throw bad(`chunk ${chunk.seq} does not follow the last`);
    if (chunk.seq === 0 && !chunk.keyframe) throw bad('the first chunk has no keyframe');
    try {
      checkEntries(chunk);
    } catch (error) {
      throw bad(`chunk ${chunk.seq} is damaged (${toPtylineError(error).message})`);
    }
  }
  return made;
}

export function follows(chunk: Made, last: Pick<Made, 'seq' | 'endCursor' | 'endOffset' | 'endTime'>): boolean {
  const { seq, cursor, offset, time } = chunk;
  return seq === last.seq + 1 && cursor === last.endCursor && offset === last.endOffset && time >= last.endTime;
}

function checkEntries(chunk: Made): void {
  inflateSync(chunk.data, { maxOutputLength: UPLOAD.entryBytes });
  if (chunk.keyframe) keyframeOf(chunk);
  const entries = entriesOf(chunk);
  for (const entry of entries) {
    const sound = 'data' in entry ? entry.data instanceof Uint8Array : entryFields.safeParse(entry).success;
    const end = sound && momentAfter(entry);
    if (!end || end.cursor <= entry.cursor || end.offset < entry.offset || end.time < entry.time)
      throw new Error(`its ${entry.type} at cursor ${entry.cursor} is malformed`);
  }
  const last = entries.at(-1);
  const end = last && momentAfter(last);
  if (
    end?.cursor !== chunk.endCursor ||
    end.offset !== chunk.endOffset ||
    end.time !== chunk.endTime ||
    end.time > LAST_TIME
  )
    throw new Error('its entries do not end where its head says');
}
