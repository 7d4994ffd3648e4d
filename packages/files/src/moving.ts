import { PtylineError, showPath, toPtylineError } from '@ptyline/protocol';
import { failedWith, ignore, refusal } from './failures.ts';
import { isWithin } from './locate.ts';
import { checkTarget, partialOf, takeName, type Target } from './naming.ts';
import { removeTree } from './removing.ts';
import { TreeWriter } from './tree.ts';
import type { Stat } from './volume.ts';
import { walk } from './walk.ts';

const folded = (path: string): string => path.normalize().toLowerCase();

export async function move(from: string, stat: Stat, target: Target, signal: AbortSignal | undefined): Promise<void> {
  const { volume, guard, real, old } = target;
  const same = from === real || (stat.id !== null && stat.id === old?.id);
  // A disk that ignores case finds the file itself under its new name.
  if (same && from !== real && folded(from) === folded(real)) return volume.replace(from, real);
  if (same) throw refusal('conflict', 'they are the same file');
  if (isWithin(real, from)) throw refusal('conflict', 'a directory cannot be moved into itself');
  checkTarget(target, stat.kind);
  try {
    return await takeName(target, from, stat.kind);
  } catch (error) {
    if (!failedWith(error, 'EXDEV')) throw error;
  }

  // Across file systems: the copy takes its name when whole, and only then does the original go.
  const partial = partialOf(real);
  try {
    await copy(from, stat, { ...target, real: partial }, signal);
    await takeName(target, partial, stat.kind);
  } catch (error) {
    await volume
      .lstat(partial)
      .then((left) => removeTree({ volume, guard }, partial, left))
      .catch(ignore);
    if (!(error instanceof PtylineError)) throw error;
    throw new PtylineError(
      error.code,
      `Nothing was moved. ${error.message.replace(showPath(partial), showPath(real))}`,
    );
  }
  await removeTree({ volume, guard }, from, stat).catch((thrown: unknown) => {
    const { code, message } = toPtylineError(thrown);
    throw new PtylineError(code, `It was copied to ${showPath(real)}, and the original is not all gone. ${message}`);
  });
}

async function copy(from: string, stat: Stat, { volume, guard, real }: Target, signal?: AbortSignal): Promise<void> {
  const tree = new TreeWriter({ volume, guard, windows: false }, real, {});
  for await (const entry of walk(volume, guard, from, stat)) {
    if (entry.kind === 'skipped') throw entry.error;
    if (entry.kind === 'directory') await tree.directory(entry.path, entry);
    if (entry.kind === 'symlink') await tree.symlink(entry.path, entry.target);
    if (entry.kind !== 'file') continue;
    const staged = await tree.stage(entry.path);
    try {
      for await (const bytes of entry.read()) {
        if (signal?.aborted) throw refusal('conflict', 'the call was cancelled');
        await staged.write(bytes);
      }
      await staged.commit(entry);
    } finally {
      await staged.discard();
    }
  }
  await tree.finish();
}
