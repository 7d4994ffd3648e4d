import { joinPath, PtylineError, toPtylineError } from '@ptyline/protocol';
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

/** A removal that failed after a part of the tree had gone. */
export class PartlyRemoved extends PtylineError {
  readonly path: string;
  readonly removed: number;

  constructor({ code, message }: PtylineError, path: string, removed: number) {
    super(code, `${message} ${removed.toLocaleString('en-US')} of the entries had been removed.`);
    [this.path, this.removed] = [path, removed];
  }
}

/** Follows no symlink, and stops at the first failure. Gives how many entries it removed. */
export async function removeTree({ volume, guard, signal }: Removal, root: string, top: Stat): Promise<number> {
  let removed = 0;

  async function empty(real: string): Promise<void> {
    for (const batch of inBatches(await sortedEntries(volume, real))) {
      const directories: [string, Stat][] = [];
      const files = batch.map(async (entry) => {
        const [path, stat] = [joinPath(real, entry.name), await statOfListed(volume, real, entry)];
        if (stat?.kind === 'directory') directories.push([path, stat]);
        else if (stat) await remove(path, stat);
      });
      await allDone(files);
      for (const directory of directories) await remove(...directory);
    }
  }

  function remove(real: string, { kind, id }: Stat): Promise<void> {
    return attempt('remove', real, async () => {
      if (signal?.aborted) throw refusal('conflict', 'the call was cancelled');
      if (guard.covers(real, id)) throw offLimits();
      if (kind === 'directory') await empty(real);
      await (kind === 'directory' ? volume.rmdir(real) : volume.unlink(real).catch(unless('ENOENT')));
      removed++;
    });
  }

  await remove(root, top).catch((error: unknown) => {
    throw removed > 0 ? new PartlyRemoved(toPtylineError(error), root, removed) : error;
  });
  return removed;
}
