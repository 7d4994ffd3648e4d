import { and, eq, isNull } from 'drizzle-orm';
import { SYSTEM } from '../access/principal.ts';
import { forgetSession } from '../assistant/conversations/forgetting.ts';
import type { Named, Scope } from '../audit/log.ts';
import type { Relay } from '../relay.ts';
import { discarded, lapses } from '../store/keeping-schema.ts';
import { commands, recordings } from '../store/recording-schema.ts';
import type { Db } from '../store/store.ts';
import type { RecordingRow } from './directory.ts';
import { createRecording, updateRecording } from './writing.ts';

/** A recording's start and end are in the audit chain, which `audit verify` holds it to. Each `tx` is from `change`. */
type Writer = Pick<Relay, 'audit' | 'keyring'>;

export async function startRecording(
  tx: Db,
  { audit, keyring }: Writer,
  scope: Scope & { session: Named },
  time: number,
): Promise<RecordingRow> {
  await audit.append(tx, [{ actor: SYSTEM, action: 'recording.start', ...scope }]);
  return createRecording(tx, keyring, scope.session.id, time);
}

/** `row` must be locked. */
export async function completeRecording(
  tx: Db,
  { audit, keyring }: Writer,
  scope: Scope,
  row: RecordingRow,
): Promise<RecordingRow> {
  const details = { chunks: row.chunks, sum: row.sum.toString('hex') };
  await audit.append(tx, [{ actor: SYSTEM, action: 'recording.end', details, ...scope }]);
  return updateRecording(tx, keyring, row, { complete: true });
}

/** Deletes a recording with its chunks and text, for good. The caller audits it. False if there was none. */
export async function discardRecording(tx: Db, { keyring }: Pick<Writer, 'keyring'>, id: string): Promise<boolean> {
  const deleted = await tx.delete(recordings).where(eq(recordings.id, id)).returning({ id: recordings.id });
  // An import's markers were part of its file. Unlike commands, they have no audit rows to outlast it.
  await tx.delete(commands).where(and(eq(commands.sessionId, id), isNull(commands.startRow)));
  await forgetSession(tx, keyring, id);
  await tx.delete(lapses).where(eq(lapses.subjectId, id));
  await tx.insert(discarded).values({ sessionId: id }).onConflictDoNothing();
  return deleted.length > 0;
}
