import { newId } from '@ptyline/protocol';
import { Keyring } from './keyring.ts';
import { MIGRATIONS } from './store/open.ts';
import { identity } from './store/schema.ts';
import { change, migrate, type Driver } from './store/store.ts';

const FOR_NODES = "Every node needs the same one: copy the first node's there, or name it in PTYLINE_KEYRING.";

/** Migrates the database, and gives a new one its id and keyring. Of nodes that start together, one does it all. */
export async function openInstallation(
  { db, aside }: Driver,
  keyringPath: string,
): Promise<{ id: string; keyring: Keyring }> {
  await migrate(db, MIGRATIONS);
  return change(db, async (tx) => {
    const [known] = await tx.select().from(identity);
    const keyring = Keyring.open(keyringPath, known?.keyringId, aside && FOR_NODES);
    const id = known?.relayId ?? newId('r');
    if (!known) await tx.insert(identity).values({ relayId: id, keyringId: keyring.id });
    return { id, keyring };
  });
}
