import { joinPath } from '@ptyline/protocol';
import { attempt, refusal, unless } from './failures.ts';
import { offLimits, type Guard } from './guard.ts';
import { allDone, inBatches, sortedEntries, statOfListed } from './listing.ts';
import { isWithin } from './locate.ts';
import type { Stat, Volume } from './volume.ts';

/** Refuses to remove or move what nobody means to. Both paths are real ones. */
export function checkExpendable(real: string, home: string): void {
  if (real === '/') throw refusal('forbidden', 'it is the root directory');
  if (isWithin(home, real)) throw refusal('forbidden', `it ${real === home ? 'is' : 'holds'} the home directory`);
}

export interface Removal {
  volume: Volume;
  guard: Guard;
  signal?: AbortSignal | undefined;
}

/** Follows no symlink, and stops at the first failure. Gives how many entries it removed. */
export function removeTree(removal: Removal, real: string, stat: Stat): Promise<number> {
  const { volume, guard, signal } = removal;
  return attempt('remove', real, async () => {
    if (signal?.aborted) throw refusal('conflict', 'the call was cancelled');
    if (guard.covers(real, stat.id)) throw offLimits();
    if (stat.kind !== 'directory') return (await volume.unlink(real).catch(unless('ENOENT')), 1);
    let removed = 1;
    for (const batch of inBatches(await sortedEntries(volume, real))) {
      const directories: [string, Stat][] = [];
      const files = batch.map(async (entry) => {
        const [path, child] = [joinPath(real, entry.name), await statOfListed(volume, real, entry)];
        if (child?.kind === 'directory') directories.push([path, child]);
        return child && child.kind !== 'directory' ? removeTree(removal, path, child) : 0;
      });
      for (const count of await allDone(files)) removed += count;
      for (const directory of directories) removed += await removeTree(removal, ...directory);
    }
    await volume.rmdir(real);
    return removed;
  });
}
