import type { Keyring } from '../keyring.ts';
import type { WorkspaceRow } from '../workspaces/directory.ts';

export function patternsOf(keyring: Keyring, { sealedPatterns }: Pick<WorkspaceRow, 'sealedPatterns'>): string[] {
  return sealedPatterns === null ? [] : (JSON.parse(keyring.unseal(sealedPatterns)) as string[]);
}
