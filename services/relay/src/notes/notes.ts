import type { Masks } from '@ptyline/recording/masking';
import { topic } from '../cluster/topic.ts';
import type { Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { change } from '../store/store.ts';
import { Audience } from './audience.ts';
import { conceal, merge, textOf, type Edit } from './document.ts';
import { Documents, type StoredDocument } from './documents.ts';
import { separatorAfter } from './markdown.ts';
import { Stretches } from './stretches.ts';

/** A workspace's id. */
const EDITED = topic<string>('notes');

/** Every workspace's notes. Nobody is told of a change until it is committed. */
export class Notes {
  readonly stretches: Stretches;
  readonly audience: Audience;
  readonly #relay: Relay;
  readonly #documents = new Documents();

  constructor(relay: Relay) {
    this.#relay = relay;
    this.stretches = new Stretches(relay);
    this.audience = new Audience(
      relay.cluster,
      (workspaceId, userId) =>
        void this.stretches.settle((stretch) => stretch.workspaceId === workspaceId && stretch.userId === userId),
    );
    const catchUp = (workspaceId: string): Promise<void> => this.read(workspaceId, () => undefined);
    relay.bulletins.on(EDITED, (workspaceId) => this.audience.workspaces.includes(workspaceId) && catchUp(workspaceId));
    relay.bulletins.onRecheck(() => Promise.all(this.audience.workspaces.map(catchUp)));
  }

  read<T>(workspaceId: string, use: (stored: StoredDocument) => T): Promise<T> {
    return this.#documents.use(workspaceId, async (stored) => {
      await stored.catchUp(this.#relay.db);
      this.#tell(workspaceId, stored, null);
      return use(stored);
    });
  }

  /** Gives the version that has the update. */
  update(workspaceId: string, userId: string, update: Uint8Array): Promise<number> {
    return this.#documents.use(workspaceId, async (stored) => {
      const made = await change(this.#relay.db, async (tx) => {
        const edit = await stored.write(tx, (doc) => merge(doc, update));
        if (edit) await this.stretches.add(tx, workspaceId, userId, edit);
        return edit;
      });
      this.#tell(workspaceId, stored, made);
      return stored.version;
    });
  }

  /** Adds a block of Markdown at the end, in the transaction of a call whose answer is `output`. */
  append<T extends object>(workspaceId: string, block: string, context: Handling, output: T): Promise<T> {
    return this.#documents.use(workspaceId, async (stored) => {
      let made: Edit | null = null;
      await context.commit(async (tx) => {
        made = await stored.write(tx, (doc) => {
          const text = textOf(doc);
          text.insert(text.length, separatorAfter(text.toJSON()) + block);
        });
        return output;
      });
      this.#tell(workspaceId, stored, made);
      return output;
    });
  }

  /** True if the notes showed the text. Their history goes in any case, since it has what was typed and deleted. */
  erase(workspaceId: string, masks: Masks): Promise<boolean> {
    return this.#documents.use(workspaceId, async (stored) => {
      const made = await change(this.#relay.db, async (tx) => {
        const edit = await stored.write(tx, (doc) => conceal(doc, masks));
        await stored.compact(tx);
        return edit;
      });
      this.#tell(workspaceId, stored, made);
      return made !== null;
    });
  }

  #tell(workspaceId: string, stored: StoredDocument, made: Edit | null): void {
    for (const news of stored.takeNews()) this.audience.updated(workspaceId, news);
    if (made) void this.#relay.bulletins.tellOthers(EDITED, workspaceId);
  }
}
