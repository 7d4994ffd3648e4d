import { entriesOf, type Made } from '@ptyline/recording/making';
import { and, between, eq } from 'drizzle-orm';
import type { Keyring } from '../keyring.ts';
import { chunks, recordings } from '../store/recording-schema.ts';
import type { Db } from '../store/store.ts';
import type { RecordingRow } from './directory.ts';
import { macOfChunk, NOTHING, sealOf, toggled } from './seals.ts';
import { indexChunk } from './search/indexing.ts';

/** A recording's row, locked until `tx` ends. Every change to a recording starts with this. */
export async function lockRecording(tx: Db, id: string): Promise<RecordingRow | undefined> {
  return (await tx.select().from(recordings).where(eq(recordings.id, id)).for('update'))[0];
}

/** An empty recording for a session, which starts at `time` until it has a chunk. */
export async function createRecording(tx: Db, keyring: Keyring, id: string, time: number): Promise<RecordingRow> {
  const row = {
    ...{ id, cursor: 0, offset: 0, time, endCursor: 0, endOffset: 0, endTime: time },
    ...{ complete: false, exitCode: null, signal: null, chunks: 0, storedBytes: 0, generation: 0, sum: NOTHING },
  };
  const sealed = { ...row, seal: sealOf(keyring, row) };
  await tx.insert(recordings).values(sealed);
  return sealed;
}

export async function updateRecording(
  tx: Db,
  keyring: Keyring,
  row: RecordingRow,
  changes: Partial<RecordingRow>,
): Promise<RecordingRow> {
  const changed = { ...row, ...changes };
  const sealed = { ...changed, seal: sealOf(keyring, changed) };
  await tx.update(recordings).set(sealed).where(eq(recordings.id, row.id));
  return sealed;
}

/** Stores a run of chunks and their text, in place of any that have their numbers. `row` must be locked. */
export async function putChunks(tx: Db, keyring: Keyring, row: RecordingRow, made: Made[]): Promise<RecordingRow> {
  const [first, last] = [made[0], made.at(-1)];
  if (!first || !last) return row;
  const replaced = await tx
    .delete(chunks)
    .where(and(eq(chunks.recordingId, row.id), between(chunks.seq, first.seq, last.seq)))
    .returning({ mac: chunks.mac, storedBytes: chunks.storedBytes });
  const macs = replaced.map(({ mac }) => mac);
  const changes: Partial<RecordingRow> = {};
  let storedBytes = replaced.reduce((left, chunk) => left - chunk.storedBytes, row.storedBytes);
  for (const { text, ...chunk } of made) {
    const entries = entriesOf(chunk);
    const gapEntries = entries.filter(({ type }) => type === 'gap');
    const gaps = gapEntries.length > 0 ? JSON.stringify(gapEntries) : null;
    const mac = macOfChunk(keyring, row.id, { ...chunk, gaps });
    const bytes = chunk.data.length + (chunk.keyframe?.length ?? 0);
    await tx.insert(chunks).values({
      ...{ ...chunk, recordingId: row.id, gaps, mac, storedBytes: bytes },
      keyframe: chunk.keyframe && Buffer.from(chunk.keyframe),
      data: Buffer.from(chunk.data),
    });
    const indexed = await indexChunk(tx, row.id, { ...chunk, text });
    const own = and(eq(chunks.recordingId, row.id), eq(chunks.seq, chunk.seq));
    if (indexed > 0)
      await tx
        .update(chunks)
        .set({ storedBytes: bytes + indexed })
        .where(own);
    macs.push(mac);
    storedBytes += bytes + indexed;
    const exit = entries.find((entry) => entry.type === 'exit');
    if (exit) [changes.exitCode, changes.signal] = [exit.exitCode, exit.signal];
  }
  const { cursor, offset, time } = first;
  const { endCursor, endOffset, endTime } = last;
  return updateRecording(tx, keyring, row, {
    ...changes,
    ...(first.seq === 0 && { cursor, offset, time }),
    ...(last.seq + 1 >= row.chunks && { chunks: last.seq + 1, endCursor, endOffset, endTime }),
    storedBytes,
    sum: toggled(row.sum, macs),
  });
}
