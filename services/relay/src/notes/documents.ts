import { NOTES, PtylineError } from '@ptyline/protocol';
import { and, asc, eq, gt, lt } from 'drizzle-orm';
import * as Y from 'yjs';
import { Queues } from '../queues.ts';
import { noteUpdates } from '../store/notes-schema.ts';
import type { Db } from '../store/store.ts';
import { edit, type Edit } from './document.ts';

/** The stored updates are compacted after this many, or this many bytes. */
const COMPACT = { updates: 200, bytes: 1024 * 1024 };
/** Documents that stay in memory. */
const KEPT = 64;

export interface Version {
  version: number;
  data: Uint8Array;
}

/** A workspace's notes up to one stored version. */
export class StoredDocument {
  readonly doc = new Y.Doc();
  version = 0;
  updatedAt: Date | null = null;
  readonly #workspaceId: string;
  /** Bytes after the first row. */
  #tail = 0;
  #news: Version[] = [];

  constructor(workspaceId: string) {
    this.#workspaceId = workspaceId;
  }

  /** Takes in what has been stored since, by any relay node. */
  async catchUp(db: Db): Promise<void> {
    const rows = await db
      .select()
      .from(noteUpdates)
      .where(and(eq(noteUpdates.workspaceId, this.#workspaceId), gt(noteUpdates.version, this.version)))
      .orderBy(asc(noteUpdates.version));
    for (const { data, version, createdAt } of rows) {
      Y.applyUpdate(this.doc, data);
      this.#news.push({ version, data });
      if (this.version > 0) this.#tail += data.length;
      [this.version, this.updatedAt] = [version, createdAt];
    }
  }

  /** `tx` must come from `change`, whose lock orders the versions. Null if nothing changed. */
  async write(tx: Db, mutate: (doc: Y.Doc) => void): Promise<Edit | null> {
    await this.catchUp(tx);
    const made = edit(this.doc, mutate);
    if (!made) return null;
    const [version, createdAt] = [++this.version, (this.updatedAt = new Date())];
    await tx
      .insert(noteUpdates)
      .values({ workspaceId: this.#workspaceId, version, data: Buffer.from(made.update), createdAt });
    this.#tail += made.update.length;
    this.#news.push({ version, data: made.update });
    const due = version % COMPACT.updates === 0 || this.#tail > COMPACT.bytes;
    if (due && (await this.compact(tx)) > NOTES.stored && made.added > made.removed)
      throw new PtylineError(
        'too_large',
        'These notes have been edited more often than they can keep track of. Go on in a new workspace.',
      );
    return made;
  }

  /** What it has read or written since this was last called, in order. */
  takeNews(): Version[] {
    return this.#news.splice(0);
  }

  /** Leaves one row, which has none of the text that was deleted, and gives its size. */
  async compact(tx: Db): Promise<number> {
    const [data, own] = [Buffer.from(Y.encodeStateAsUpdate(this.doc)), eq(noteUpdates.workspaceId, this.#workspaceId)];
    await tx
      .update(noteUpdates)
      .set({ data })
      .where(and(own, eq(noteUpdates.version, this.version)));
    await tx.delete(noteUpdates).where(and(own, lt(noteUpdates.version, this.version)));
    this.#tail = 0;
    return data.length;
  }
}

/** The documents in memory. They only save reading: each use starts by catching up with the database. */
export class Documents {
  /** The one used longest ago comes first. */
  readonly #kept = new Map<string, StoredDocument>();
  readonly #uses = new Queues();

  /** One use of a document at a time, so that none sees a change before it is committed. */
  use<T>(workspaceId: string, work: (stored: StoredDocument) => Promise<T>): Promise<T> {
    return this.#uses.run(async () => {
      const stored = this.#kept.get(workspaceId) ?? new StoredDocument(workspaceId);
      // After a failure it may hold what the database does not, so only success puts it back.
      this.#kept.delete(workspaceId);
      const result = await work(stored);
      this.#kept.set(workspaceId, stored);
      for (const oldest of [...this.#kept.keys()].slice(0, -KEPT)) this.#kept.delete(oldest);
      return result;
    }, workspaceId);
  }
}
