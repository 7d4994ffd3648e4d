import { PtylineError, type Fact, type Memory } from '@ptyline/protocol';
import { and, asc, eq } from 'drizzle-orm';
import { memoryFacts, memoryInstructions, type Stamp } from '../../store/memory-schema.ts';
import type { Db } from '../../store/store.ts';

export type FactRow = typeof memoryFacts.$inferSelect;

export function describeFact({ id, text, version, status, addedBy, addedAt, kept, edited }: FactRow): Fact {
  return { id, text, version, status, added: { by: addedBy, at: addedAt.toISOString() }, kept, edited };
}

export async function instructionsOf(db: Db, workspaceId: string): Promise<Memory['instructions']> {
  const { text, version, edited } = memoryInstructions;
  const [row] = await db
    .select({ text, version, edited })
    .from(memoryInstructions)
    .where(eq(memoryInstructions.workspaceId, workspaceId));
  return row ?? { text: '', version: 0, edited: null };
}

/** Oldest first. */
export function factsOf(db: Db, workspaceId: string): Promise<FactRow[]> {
  return db
    .select()
    .from(memoryFacts)
    .where(eq(memoryFacts.workspaceId, workspaceId))
    .orderBy(asc(memoryFacts.addedAt), asc(memoryFacts.id));
}

/** With `version`, it refuses one that has changed since. */
export async function findFact(db: Db, workspaceId: string, id: string, version?: number): Promise<FactRow> {
  const [row] = await db
    .select()
    .from(memoryFacts)
    .where(and(eq(memoryFacts.workspaceId, workspaceId), eq(memoryFacts.id, id)));
  if (!row) throw new PtylineError('not_found', `This workspace has no fact ${id}. Someone may have deleted it.`);
  if (version !== undefined && version !== row.version) throw changedMeanwhile('This fact was', row.edited);
  return row;
}

export function changedMeanwhile(subject: string, edited: Stamp | null): PtylineError {
  const by = edited ? ` by ${edited.by.name}` : '';
  return new PtylineError('conflict', `${subject} changed meanwhile${by}. Read the new text, then try again.`);
}
