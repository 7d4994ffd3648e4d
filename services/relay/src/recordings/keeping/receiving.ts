import { PtylineError, type UploadCall } from '@ptyline/protocol';
import { momentAfter, type Entry } from '@ptyline/recording';
import { entriesOf, toWire, type Made } from '@ptyline/recording/making';
import { and, asc, desc, eq, gte, isNotNull, not } from 'drizzle-orm';
import type { Named } from '../../audit/log.ts';
import type { Relay } from '../../relay.ts';
import { discarded } from '../../store/keeping-schema.ts';
import { chunks, recordings } from '../../store/recording-schema.ts';
import { sessions, workspaces } from '../../store/schema.ts';
import { change, type Db } from '../../store/store.ts';
import type { WorkspaceRow } from '../../workspaces/directory.ts';
import { completeRecording, startRecording } from '../lifecycle.ts';
import { patternsOf } from '../masks.ts';
import { lockRecording, putChunks } from '../writing.ts';
import { follows } from './checking.ts';

/** A seek reads every chunk since the last keyframe. Recorders make one far sooner than this. */
const MOST_SINCE_KEYFRAME = 512;
const BULK_BYTES = 64 * 1024;

interface Target {
  session: Named;
  workspace: WorkspaceRow;
  basis: string;
  begun: boolean;
}

/** A host reaches the recordings of its own sessions only. */
async function findTarget(db: Db, { keyring }: Relay, host: Named, id: string): Promise<Target> {
  const [row] = await db
    .select({ name: sessions.name, workspace: workspaces, recording: recordings, gone: discarded.sessionId })
    .from(sessions)
    .innerJoin(workspaces, eq(workspaces.id, sessions.workspaceId))
    .leftJoin(recordings, eq(recordings.id, sessions.id))
    .leftJoin(discarded, eq(discarded.sessionId, sessions.id))
    .where(and(eq(sessions.id, id), eq(sessions.hostId, host.id)));
  if (!row) throw new PtylineError('forbidden', `${host.name} has no session ${id}.`);
  const { name, workspace, recording, gone } = row;
  if (gone || recording?.complete) throw new PtylineError('session_ended', `The recording of ${name} has ended.`);
  const basis = keyring.mac('recording', 'basis', recording?.generation ?? 0, workspace.sealedPatterns);
  return { session: { id, name }, workspace, basis: basis.toString('base64url'), begun: recording !== null };
}

async function lastKeyframe(db: Db, id: string): Promise<number> {
  const [key] = await db
    .select({ seq: chunks.seq })
    .from(chunks)
    .where(and(eq(chunks.recordingId, id), isNotNull(chunks.keyframe), not(chunks.open)))
    .orderBy(desc(chunks.seq))
    .limit(1);
  return key?.seq ?? 0;
}

export async function openUpload(relay: Relay, host: Named, id: string): Promise<UploadCall<'open', 'output'>> {
  const { db, keyring } = relay;
  // If an erasure comes between these reads, the basis is the older, and the append is refused.
  const { workspace, basis } = await findTarget(db, relay, host, id);
  const stored = await db
    .select()
    .from(chunks)
    .where(and(eq(chunks.recordingId, id), gte(chunks.seq, await lastKeyframe(db, id)), not(chunks.open)))
    .orderBy(asc(chunks.seq));
  return {
    chunks: stored.map((chunk) => ({ ...toWire(chunk), seq: chunk.seq, open: false })),
    patterns: patternsOf(keyring, workspace),
    basis,
  };
}

export async function append(
  relay: Relay,
  host: Named,
  { session: id, basis, complete }: UploadCall<'append', 'input'>,
  made: Made[],
): Promise<void> {
  const { db, keyring, terms, quota, connections } = relay;
  const before = await findTarget(db, relay, host, id);
  const state = await terms.stateOf(before.workspace);
  // Only its first and last upload write an audit row, and so need the lock that all changes share.
  const audited = complete || !before.begun;
  const work = async (tx: Db): Promise<number> => {
    let row = await lockRecording(tx, id);
    const { session, workspace, basis: current } = await findTarget(tx, relay, host, id);
    if (basis !== current || (!row && !audited)) throw outdated('its patterns have changed, or some of it was erased');
    if (await relay.erasures.isRewriting(id)) throw outdated('some of it is being erased');
    if (state !== 'on' && (!row || !onlyCloses(made, row.endCursor, complete)))
      throw new PtylineError(
        state === 'full' ? 'quota_full' : 'forbidden',
        `${workspace.name} ${state === 'full' ? 'has used up its quota' : 'is not recording'}.`,
      );
    await mustContinue(tx, id, made, complete);
    const scope = { session, workspace, host };
    if (!row && !made[0]) return 0;
    row ??= await startRecording(tx, relay, scope, made[0]?.time ?? 0);
    const grown = await putChunks(tx, keyring, row, made);
    if (complete) await completeRecording(tx, relay, scope, grown);
    return grown.storedBytes - row.storedBytes;
  };
  const store = (): Promise<number> => (audited ? change(db, work) : db.transaction(work));
  const grewBy = await (bulky(made) ? relay.driver.inBulk(store) : store());
  await quota.grew(before.workspace, grewBy);
  if (audited) connections.listChanged('recordings');
}

/** A few lines take no longer to store than any other change, and someone may be waiting to read them. */
function bulky(made: Made[]): boolean {
  return made.reduce((bytes, { offset, endOffset }) => bytes + endOffset - offset, 0) > BULK_BYTES;
}

function outdated(why: string): PtylineError {
  return new PtylineError('conflict', `The recording must be opened again: ${why}.`);
}

/** Where no more is recorded, a host may still close the open chunk and say how the session ended. */
function onlyCloses(made: Made[], stored: number, complete: boolean): boolean {
  const added = made.filter(({ endCursor }) => endCursor > stored);
  const shows = (entry: Entry): boolean => 'data' in entry && momentAfter(entry).cursor > stored;
  return added.length === 0 || (complete && !added.flatMap(entriesOf).some(shows));
}

async function mustContinue(tx: Db, id: string, made: Made[], complete: boolean): Promise<void> {
  const [first, last] = [made[0], made.at(-1)];
  if (complete && last?.open) throw new PtylineError('invalid_input', 'A recording cannot end in an open chunk.');
  if (!first) return;
  const [closed = { seq: -1, endCursor: 0, endOffset: 0, endTime: 0 }] = await tx
    .select({ seq: chunks.seq, endCursor: chunks.endCursor, endOffset: chunks.endOffset, endTime: chunks.endTime })
    .from(chunks)
    .where(and(eq(chunks.recordingId, id), not(chunks.open)))
    .orderBy(desc(chunks.seq))
    .limit(1);
  if (!follows(first, closed)) throw outdated(`it goes on at chunk ${closed.seq + 1}, cursor ${closed.endCursor}`);
  if (!made.some(({ keyframe }) => keyframe) && first.seq - (await lastKeyframe(tx, id)) > MOST_SINCE_KEYFRAME)
    throw new PtylineError('invalid_input', `A keyframe must come within ${MOST_SINCE_KEYFRAME} chunks of the last.`);
}
