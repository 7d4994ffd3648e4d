import { newId, PtylineError, type Actor } from '@ptyline/protocol';
import { momentAfter, type Entry, type Moment } from '@ptyline/recording';
import { Recorder, type Made } from '@ptyline/recording/making';
import { Masks } from '@ptyline/recording/masking';
import { Turn } from '@ptyline/system';
import { and, eq, inArray, isNull } from 'drizzle-orm';
import type { Relay } from '../../relay.ts';
import { commands, recordings } from '../../store/recording-schema.ts';
import { sessions } from '../../store/schema.ts';
import type { Db } from '../../store/store.ts';
import type { WorkspaceRow } from '../../workspaces/directory.ts';
import { patternsOf } from '../masks.ts';
import { createRecording, lockRecording, putChunks } from '../writing.ts';
import type { CastEvent } from './cast-events.ts';
import { CastReader } from './cast-reader.ts';

/** No user or agent can have this name. */
const MARKER_AUTHOR: Actor = { id: 'import', name: 'imported marker', kind: 'system' };
const MARKERS = { most: 100_000, batch: 200, labelLength: 1024 };
/** Bytes of output in one entry, and of a file in one step. */
const STEP = 64 * 1024;

type MarkerRow = typeof commands.$inferInsert;

/** Turns an asciicast into a recording. Its session has no name until the caller gives it one, so nobody finds it. */
export class Import {
  readonly id = newId('s');
  readonly #relay: Relay;
  readonly #workspace: WorkspaceRow;
  readonly #ownerId: string;
  readonly #masks: Masks;
  readonly #reader = new CastReader();
  readonly #warnings = new Set<string>();
  #recorder: Recorder | null = null;
  #startedAt = 0;
  #position: Moment = { cursor: 0, offset: 0, time: 0 };
  /** Those not yet stored. The last lasts until the next. */
  #markers: MarkerRow[] = [];
  #markerCount = 0;

  constructor(relay: Relay, workspace: WorkspaceRow, ownerId: string) {
    this.#relay = relay;
    this.#workspace = workspace;
    this.#ownerId = ownerId;
    this.#masks = new Masks(patternsOf(relay.keyring, workspace));
  }

  /** Gives the warnings. */
  async store(file: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<string[]> {
    await this.#relay.quota.mustHaveRoom(this.#workspace);
    const turn = new Turn();
    for await (const bytes of file)
      for (let at = 0; at < bytes.length; at += STEP) {
        await this.#add(this.#reader.push(bytes.subarray(at, at + STEP)));
        if (turn.over) await turn.next();
      }
    await this.#add(this.#reader.end());
    await this.#put((await this.#recorder?.end()) ?? []);
    await this.#endMarker(1);
    if (this.#position.offset === 0) this.#warnings.add('It has no output.');
    return [...this.#reader.warnings, ...this.#warnings, this.#relay.quota.warning(this.#workspace) ?? []].flat();
  }

  async #add(events: CastEvent[]): Promise<void> {
    const { header } = this.#reader;
    if (!header) return;
    if (!this.#recorder) {
      this.#position.time = this.#startedAt = header.startedAt ?? Date.now();
      await this.#relay.db.transaction(async (tx) => {
        await tx.insert(sessions).values({ id: this.id, workspaceId: this.#workspace.id, ownerId: this.#ownerId });
        await createRecording(tx, this.#relay.keyring, this.id, this.#startedAt);
      });
      this.#recorder = await Recorder.after([], this.#masks);
      await this.#record({ ...this.#position, type: 'resize', cols: header.cols, rows: header.rows });
    }
    for (const event of events) {
      this.#position = { ...this.#position, time: this.#startedAt + Math.round(event.at * 1000) };
      if (event.type === 'output') {
        const bytes = Buffer.from(event.text);
        for (let at = 0; at < bytes.length; at += STEP)
          await this.#record({ ...this.#position, type: 'output', data: bytes.subarray(at, at + STEP) });
      } else if (event.type === 'resize')
        await this.#record({ ...this.#position, type: 'resize', cols: event.cols, rows: event.rows });
      else if (event.type === 'exit')
        await this.#record({ ...this.#position, type: 'exit', exitCode: event.exitCode, signal: null });
      else await this.#mark(event.label);
    }
  }

  async #record(entry: Entry): Promise<void> {
    this.#position = momentAfter(entry);
    await this.#recorder?.add(entry);
    await this.#put(this.#recorder?.take() ?? []);
  }

  async #put(made: Made[]): Promise<void> {
    const { db, driver, keyring, quota } = this.#relay;
    for (const chunk of made) {
      await quota.mustHaveRoom(this.#workspace, chunk.data.length + (chunk.keyframe?.length ?? 0) + chunk.text.length);
      const store = async (tx: Db): Promise<number> => {
        const row = await lockRecording(tx, this.id);
        if (!row) throw new PtylineError('conflict', 'The recording was deleted while it was being imported.');
        return (await putChunks(tx, keyring, row, [chunk])).storedBytes - row.storedBytes;
      };
      await quota.grew(this.#workspace, await driver.inBulk(() => db.transaction(store)));
    }
  }

  async #mark(label: string): Promise<void> {
    if (++this.#markerCount > MARKERS.most)
      return void this.#warnings.add(`Only its first ${MARKERS.most} markers were kept.`);
    await this.#endMarker(MARKERS.batch);
    await this.#record({ ...this.#position, type: 'mark' });
    const { cursor, offset, time } = this.#position;
    const text = this.#masks.apply(label.replaceAll('\0', '')).slice(0, MARKERS.labelLength).trim();
    this.#markers.push({
      ...{ sessionId: this.id, cursor, offset, startedAt: new Date(time), cwd: '' },
      ...{ actorId: MARKER_AUTHOR.id, actorName: MARKER_AUTHOR.name, actorKind: MARKER_AUTHOR.kind },
      command: text || `Marker ${this.#markerCount}`,
    });
  }

  async #endMarker(batch: number): Promise<void> {
    const { cursor, offset, time } = this.#position;
    Object.assign(this.#markers.at(-1) ?? {}, { endCursor: cursor, endOffset: offset, endedAt: new Date(time) });
    if (this.#markers.length >= batch) await this.#relay.db.insert(commands).values(this.#markers.splice(0));
  }
}

const UNFINISHED = and(isNull(sessions.hostId), eq(sessions.name, ''));

/** An import has this lock from start to end. */
export const lockOf = (id: string): string => `import ${id}`;

/** Removes what relays left when they died. */
export async function discardAbandonedImports({ db, driver }: Relay): Promise<void> {
  for (const { id } of await db.select({ id: sessions.id }).from(sessions).where(UNFINISHED))
    await driver.locks.ifFree(lockOf(id), () => discardImport(db, id));
}

/** Does nothing to one that has finished. */
export async function discardImport(db: Db, id: string): Promise<void> {
  const unfinished = and(UNFINISHED, eq(sessions.id, id));
  await db.transaction(async (tx) => {
    const ids = tx.select({ id: sessions.id }).from(sessions).where(unfinished);
    await tx.delete(commands).where(inArray(commands.sessionId, ids));
    await tx.delete(recordings).where(inArray(recordings.id, ids));
    await tx.delete(sessions).where(unfinished);
  });
}
