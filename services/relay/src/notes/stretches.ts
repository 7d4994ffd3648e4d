import { toPtylineError } from '@ptyline/protocol';
import { and, asc, eq, sql } from 'drizzle-orm';
import { actorOf } from '../access/principal.ts';
import type { Relay } from '../relay.ts';
import { noteStretches } from '../store/notes-schema.ts';
import { users, workspaces } from '../store/schema.ts';
import { change, type Db } from '../store/store.ts';
import type { Edit } from './document.ts';

/** Milliseconds: the pause that ends a stretch, the longest one, and how often that is checked. */
const STRETCH = { pause: 30_000, longest: 300_000, check: 5000 };

type Stretch = typeof noteStretches.$inferSelect;

/** Sums each person's edits into one audit row for a stretch. The sums are stored with the edits, so a crash loses none. */
export class Stretches {
  readonly #relay: Relay;
  #check: NodeJS.Timeout | undefined;

  constructor(relay: Relay) {
    this.#relay = relay;
  }

  async add(tx: Db, workspaceId: string, userId: string, { added, removed }: Edit): Promise<void> {
    const now = new Date();
    await tx
      .insert(noteStretches)
      .values({ workspaceId, userId, since: now, until: now, added, removed })
      .onConflictDoUpdate({
        target: [noteStretches.workspaceId, noteStretches.userId],
        set: {
          until: now,
          added: sql`${noteStretches.added} + ${added}`,
          removed: sql`${noteStretches.removed} + ${removed}`,
        },
      });
    this.#checkLater();
  }

  /** Audits the stretches that are over, and any that `ended` picks. It never rejects. */
  async settle(ended: (stretch: Stretch) => boolean = () => false): Promise<void> {
    const { db, audit, logger } = this.#relay;
    const over = (stretch: Stretch): boolean =>
      ended(stretch) ||
      Date.now() - stretch.until.getTime() > STRETCH.pause ||
      Date.now() - stretch.since.getTime() > STRETCH.longest;
    try {
      await change(db, async (tx) => {
        const open = await tx
          .select({ stretch: noteStretches, user: users, workspace: { id: workspaces.id, name: workspaces.name } })
          .from(noteStretches)
          .innerJoin(users, eq(users.id, noteStretches.userId))
          .innerJoin(workspaces, eq(workspaces.id, noteStretches.workspaceId))
          .orderBy(asc(noteStretches.since));
        for (const { stretch, user, workspace } of open) {
          if (!over(stretch)) {
            this.#checkLater();
            continue;
          }
          const { since, until, added, removed } = stretch;
          const details = { added, removed, since: since.toISOString(), until: until.toISOString() };
          await audit.append(tx, [{ actor: actorOf(user), action: 'notes.update', workspace, details }]);
          await tx
            .delete(noteStretches)
            .where(and(eq(noteStretches.workspaceId, workspace.id), eq(noteStretches.userId, user.id)));
        }
      });
    } catch (error) {
      logger.warn({ reason: toPtylineError(error).message }, 'cannot audit edits to notes yet');
      this.#checkLater();
    }
  }

  #checkLater(): void {
    if (this.#check) return;
    this.#check = setTimeout(() => {
      this.#check = undefined;
      void this.settle();
    }, STRETCH.check).unref();
  }
}
