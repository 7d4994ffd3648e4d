import type { Masks } from '@ptyline/recording/masking';
import { eq } from 'drizzle-orm';
import type { Relay } from '../../relay.ts';
import { memoryFacts, memoryInstructions } from '../../store/memory-schema.ts';
import { change } from '../../store/store.ts';
import { factsOf, instructionsOf } from './directory.ts';

/** The versions move on, so that an editor which still has the text cannot put it back unnoticed. */
export async function eraseFromMemory({ db, connections }: Relay, workspaceId: string, masks: Masks): Promise<void> {
  const erased = ({ text, version }: { text: string; version: number }): { text: string; version: number } | null =>
    masks.apply(text) === text ? null : { text: masks.apply(text), version: version + 1 };
  await change(db, async (tx) => {
    const instructions = erased(await instructionsOf(tx, workspaceId));
    if (instructions)
      await tx.update(memoryInstructions).set(instructions).where(eq(memoryInstructions.workspaceId, workspaceId));
    for (const row of await factsOf(tx, workspaceId)) {
      const fact = erased(row);
      if (fact) await tx.update(memoryFacts).set(fact).where(eq(memoryFacts.id, row.id));
    }
  });
  connections.listChanged('memory');
}
