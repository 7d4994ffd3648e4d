import { FILES, isFileName, joinPath, showPath } from '@ptyline/protocol';
import { Turn } from '@ptyline/system';
import { refusal, unless } from './failures.ts';
import type { Listed, Stat, Volume } from './volume.ts';

/** Entries that are sorted, or asked about, in one go. */
const RUN = 2048;
export const AT_ONCE = 32;

/** A directory's entries by name, each once. */
export async function sortedEntries(volume: Volume, real: string): Promise<Listed[]> {
  const runs: Listed[][] = [];
  let [count, run] = [0, [] as Listed[]];
  const endRun = (): void => {
    runs.push(run.sort((a, b) => (a.name < b.name ? -1 : 1)).filter(({ name }, at) => name !== run[at - 1]?.name));
    run = [];
  };
  for await (const batch of volume.entries(real)) {
    for (const entry of batch) {
      if (!isFileName(entry.name))
        throw refusal('conflict', `its listing has "${showPath(entry.name.slice(0, 80))}", which no file can be named`);
      if (run.push(entry) === RUN) endRun();
    }
    if ((count += batch.length) > FILES.entries)
      throw refusal('too_large', `it has more than ${FILES.entries.toLocaleString('en-US')} entries. Use a shell`);
  }
  endRun();
  const turn = new Turn(4);
  while (runs.length > 1) runs.push(await merge(runs.shift() ?? [], runs.shift() ?? [], turn));
  return runs[0] ?? [];
}

/** In turns, since one sort of a large directory would hold up every keystroke. */
async function merge(left: Listed[], right: Listed[], turn: Turn): Promise<Listed[]> {
  const merged: Listed[] = [];
  for (let l = 0, r = 0; ;) {
    const [a, b] = [left[l], right[r]];
    const next = a && (!b || a.name <= b.name) ? a : b;
    if (!next) return merged;
    if (a?.name === next.name) l++;
    if (b?.name === next.name) r++;
    if (merged.push(next) % RUN === 0 && turn.over) await turn.next();
  }
}

export function* inBatches<T>(items: T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += AT_ONCE) yield items.slice(at, at + AT_ONCE);
}

/** Null for one that has gone since it was listed. */
export async function statOfListed(volume: Volume, directory: string, { name, stat }: Listed): Promise<Stat | null> {
  return stat ?? volume.lstat(joinPath(directory, name)).catch(unless('ENOENT'));
}

/** Like Promise.all, but nothing is still under way when it fails. */
export async function allDone<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
