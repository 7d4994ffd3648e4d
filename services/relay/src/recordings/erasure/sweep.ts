import type { Output } from '@ptyline/protocol';
import { Eraser } from '@ptyline/recording/erasing';
import type { Made } from '@ptyline/recording/making';
import { eraseFromMemory } from '../../assistant/memory/erasing.ts';
import type { Relay } from '../../relay.ts';
import { maskReport } from '../../sessions/stored-report.ts';
import { change, type Db } from '../../store/store.ts';
import { scopeOfKnown, type Known } from '../directory.ts';
import { masksIn } from '../masks.ts';
import { lockRecording, putChunks, updateRecording } from '../writing.ts';
import { erasedParts, findRedrawn, redrawnParts } from './chunks.ts';
import type { Order } from './order.ts';
import { remade, type Part } from './remaking.ts';
import { eraseFromRows } from './rows.ts';

const MOST_REDRAWN = 20;

export type Swept = Omit<Output<'recording.eraseText'>, 'pendingHosts'>;

/** The lock on a recording that is being rewritten. An upload must wait, since its keyframes would follow from the old. */
export const rewriting = (id: string): string => `rewriting ${id}`;

/** One pass of an erasure over the database. Making it again does no harm, and completes one that was cut off. */
export class Sweep {
  readonly #relay: Relay;
  readonly #order: Order;
  readonly #eraser: Eraser;
  readonly #changed = new Set<string>();

  constructor(relay: Relay, order: Order) {
    this.#relay = relay;
    this.#order = order;
    this.#eraser = new Eraser(order.what);
  }

  /** `behind` are the ids of the hosts that have yet to erase. */
  async run(sessions: Known[], behind: string[]): Promise<Swept> {
    const { quota, connections, driver } = this.#relay;
    const rows = await eraseFromRows(this.#relay, this.#order, this.#eraser);
    const [{ whole, workspace }, { masks }] = [this.#order, this.#eraser];
    const notes = whole && masks !== null && (await this.#relay.notes.erase(workspace.id, masks));
    if (masks) await eraseFromMemory(this.#relay, workspace.id, masks);
    const redrawn: Swept['redrawn'] = [];
    for (const session of sessions) {
      const unfinished = behind.includes(session.host?.id ?? '');
      await this.#eraseFromReport(session, unfinished);
      const times = await driver.locks.inTurn(rewriting(session.id), () =>
        this.#eraseFromRecording(session, unfinished),
      );
      for (const time of times.slice(0, MOST_REDRAWN - redrawn.length))
        redrawn.push({ session: session.name, sessionId: session.id, at: new Date(time).toISOString() });
    }
    await quota.recountAll();
    connections.listChanged('recordings');
    return { ...rows, ...(notes && { notes }), recordings: this.#changed.size, redrawn };
  }

  /** A host that has erased has sent a new one. */
  async #eraseFromReport({ id }: Known, unfinished: boolean): Promise<void> {
    const [{ registry }, eraser] = [this.#relay, this.#eraser];
    const session = registry.get(id);
    if (!session) return;
    const { report } = session;
    const erased = eraser.masks
      ? maskReport(report, eraser.masks)
      : { ...report, ...eraser.launch(report), title: '', shell: null, running: null, step: null };
    await registry.revise(session, unfinished ? erased : report);
  }

  /** Gives the times at which a text was drawn in pieces. That leaves the index and the keyframes, but not the output. */
  async #eraseFromRecording(session: Known, unfinished: boolean): Promise<number[]> {
    const [{ db, keyring }, eraser] = [this.#relay, this.#eraser];
    // The lock waits for an upload that is being stored.
    const row = await db.transaction((tx) => lockRecording(tx, session.id));
    if (!row) return [];
    const rewrite = async (parts: AsyncIterable<Part[]>, texts: string[]): Promise<void> => {
      const masks = await masksIn(db, keyring, session.workspace.id, texts);
      for await (const made of remade(parts, row, masks)) await this.#store(session, made);
    };
    await rewrite(erasedParts(db, row.id, eraser, unfinished && !row.complete), []);
    const lines = await findRedrawn(db, row.id, eraser);
    if (lines.length > 0) await rewrite(redrawnParts(db, row.id, lines), eraser.texts);
    return [...new Set(lines.map(({ time }) => time))];
  }

  async #store(session: Known, made: Made[]): Promise<void> {
    const [{ db, driver, keyring, audit }, { by, what }] = [this.#relay, this.#order];
    const store = async (tx: Db): Promise<void> => {
      const row = await lockRecording(tx, session.id);
      if (!row) return;
      const generation = row.generation + 1;
      await updateRecording(tx, keyring, await putChunks(tx, keyring, row, made), { generation });
      if (this.#changed.has(row.id)) return;
      this.#changed.add(row.id);
      const details = { ...describeErasure(what), generation };
      await audit.append(tx, [{ actor: by, action: 'recording.erase', details, ...scopeOfKnown(session) }]);
    };
    await driver.inBulk(() => change(db, store));
  }
}

/** For the audit log, which gets nothing of a text. */
export function describeErasure(what: Order['what']): Record<string, string> {
  if ('text' in what) return { kind: 'text' };
  return { kind: 'stretch', from: new Date(what.from).toISOString(), to: new Date(what.to).toISOString() };
}
