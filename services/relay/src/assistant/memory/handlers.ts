import { MEMORY, newId, PtylineError, type Fact } from '@ptyline/protocol';
import { Masks } from '@ptyline/recording/masking';
import { eq } from 'drizzle-orm';
import { atLeast } from '../../access/rights.ts';
import { found, userOf, type Handlers, type Handling } from '../../context.ts';
import { patternsOf } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { memoryFacts, memoryInstructions, type Stamp } from '../../store/memory-schema.ts';
import type { Db } from '../../store/store.ts';
import { cleaned } from '../context/data.ts';
import { changedMeanwhile, describeFact, factsOf, findFact, instructionsOf, type FactRow } from './directory.ts';

export function memoryHandlers({ db, keyring, connections }: Relay): Handlers<'memory'> {
  /** What is stored is what a person sees when they read it. */
  function storable(given: string, what: 'instructions' | 'fact', context: Handling): string {
    const text = cleaned(new Masks(patternsOf(keyring, found(context, 'workspace'))), given).trim();
    const [subject, advice] =
      what === 'fact' ? ['A fact has', 'Split it, or put it in the notes.'] : ['Instructions have', 'Shorten them.'];
    if (text.length > MEMORY[what])
      throw new PtylineError(
        'too_large',
        `${subject} at most ${MEMORY[what]} characters, not ${text.length}. ${advice}`,
      );
    if (what === 'fact' && text === '') throw new PtylineError('invalid_input', 'A fact cannot be empty.');
    return text;
  }

  async function commit<T extends object>(
    context: Handling,
    work: (tx: Db, workspaceId: string, stamp: Stamp) => Promise<T>,
  ): Promise<T> {
    const stamp = { by: context.actor, at: new Date().toISOString() };
    const output = await context.commit((tx) => work(tx, found(context, 'workspace').id, stamp));
    connections.listChanged('memory');
    return output;
  }

  return {
    async 'memory.get'(_input, context) {
      const [{ id, name }, { agent, roles }] = [found(context, 'workspace'), userOf(context)];
      const [instructions, facts] = await Promise.all([instructionsOf(db, id), factsOf(db, id)]);
      return {
        workspace: name,
        instructions,
        facts: facts.filter(({ status }) => !agent || status === 'kept').map(describeFact),
        can: { instruct: roles.get(id) === 'admin', remember: atLeast(roles.get(id), 'operator') },
      };
    },

    'memory.instruct'({ text: given, version }, context) {
      const text = storable(given, 'instructions', context);
      return commit(context, async (tx, workspaceId, edited) => {
        const before = await instructionsOf(tx, workspaceId);
        if (before.version !== version) throw changedMeanwhile('The instructions were', before.edited);
        const after = { text, version: version + 1, edited };
        await tx
          .insert(memoryInstructions)
          .values({ workspaceId, ...after })
          .onConflictDoUpdate({ target: memoryInstructions.workspaceId, set: after });
        return after;
      });
    },

    'memory.remember'({ text: given }, context) {
      const text = storable(given, 'fact', context);
      const status = userOf(context).agent ? 'proposed' : 'kept';
      return commit(context, async (tx, workspaceId, stamp) => {
        const facts = await factsOf(tx, workspaceId);
        const same = facts.find((fact) => fact.text === text);
        if (same) return status === 'kept' ? keep(tx, same, stamp) : describeFact(same);
        mustHaveRoom(facts, status);
        const row: FactRow = {
          ...{ id: newId('f'), workspaceId, text, version: 1, status },
          ...{ addedBy: stamp.by, addedAt: new Date(stamp.at), kept: null, edited: null },
        };
        await tx.insert(memoryFacts).values(row);
        return describeFact(row);
      });
    },

    'memory.edit'({ fact, text: given, version }, context) {
      const text = storable(given, 'fact', context);
      return commit(context, async (tx, workspaceId, edited) =>
        update(tx, await findFact(tx, workspaceId, fact, version), { text, version: version + 1, edited }),
      );
    },

    'memory.keep': ({ fact, version }, context) =>
      commit(context, async (tx, workspaceId, stamp) =>
        keep(tx, await findFact(tx, workspaceId, fact, version), stamp),
      ),

    'memory.forget': ({ fact, version }, context) =>
      commit(context, async (tx, workspaceId) => {
        const row = await findFact(tx, workspaceId, fact, version);
        await tx.delete(memoryFacts).where(eq(memoryFacts.id, row.id));
        return describeFact(row);
      }),
  };
}

async function update(tx: Db, row: FactRow, change: Partial<FactRow>): Promise<Fact> {
  await tx.update(memoryFacts).set(change).where(eq(memoryFacts.id, row.id));
  return describeFact({ ...row, ...change });
}

async function keep(tx: Db, row: FactRow, kept: Stamp): Promise<Fact> {
  if (row.status === 'kept') return describeFact(row);
  mustHaveRoom(await factsOf(tx, row.workspaceId), 'kept');
  return update(tx, row, { status: 'kept', kept });
}

function mustHaveRoom(facts: FactRow[], status: Fact['status']): void {
  if (facts.filter((fact) => fact.status === status).length < MEMORY[status === 'kept' ? 'facts' : 'proposals']) return;
  throw new PtylineError(
    'too_large',
    status === 'kept'
      ? `A workspace remembers at most ${MEMORY.facts} facts. Forget one first.`
      : `${MEMORY.proposals} proposed facts are waiting already. A person must keep or discard some first.`,
  );
}
