import { createHash } from 'node:crypto';
import { joinPath } from '@ptyline/protocol';
import type { Disk } from '../disk.ts';

const PREFIX = '.ptyline-';
const PARTIAL = /(^|\/)\.ptyline-[\da-f]{20}\.part$/;
/** Milliseconds for which a transfer that stopped can be taken up. */
const KEPT_FOR = 24 * 3_600_000;
const SWEPT_AT_ONCE = 64;

export const isPartial = (path: string): boolean => PARTIAL.test(path);

/** An empty file of this name is in a directory for as long as a tree from `source` is being copied to it. */
export function markerOf(source: string): string {
  return `${PREFIX}${createHash('sha256').update(source).digest('hex').slice(0, 20)}.part`;
}

/** Removes from a directory what transfers left there long ago. */
export async function sweep(disk: Disk, directory: string): Promise<void> {
  const { entries } = await disk.list(directory, { after: PREFIX, limit: SWEPT_AT_ONCE });
  for (const { name, kind, modifiedAt } of entries)
    if (kind === 'file' && isPartial(name) && Date.now() - Date.parse(modifiedAt) > KEPT_FOR)
      await disk.remove(joinPath(directory, name), { force: true });
}
