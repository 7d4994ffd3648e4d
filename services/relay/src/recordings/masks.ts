import { Masks } from '@ptyline/recording/masking';
import { eq } from 'drizzle-orm';
import type { Keyring } from '../keyring.ts';
import { workspaces } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import type { WorkspaceRow } from '../workspaces/directory.ts';

export function patternsOf(keyring: Keyring, { sealedPatterns }: Pick<WorkspaceRow, 'sealedPatterns'>): string[] {
  return sealedPatterns === null ? [] : (JSON.parse(keyring.unseal(sealedPatterns)) as string[]);
}

export async function patternsIn(db: Db, keyring: Keyring, workspaceId: string): Promise<string[]> {
  const [workspace] = await db
    .select({ sealedPatterns: workspaces.sealedPatterns })
    .from(workspaces)
    .where(eq(workspaces.id, workspaceId));
  return workspace ? patternsOf(keyring, workspace) : [];
}

/** What is masked in a workspace, with any `texts` that are being erased. Outside any, that is the well-known shapes. */
export async function masksIn(
  db: Db,
  keyring: Keyring,
  workspaceId: string | undefined,
  texts: string[] = [],
): Promise<Masks> {
  return new Masks(workspaceId ? await patternsIn(db, keyring, workspaceId) : [], texts);
}
