import { createHash, randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { FILES, pathToBytes, type FileKind } from '@ptyline/protocol';
import { failedWith, Failure, ignore, unless } from './failures.ts';
import type { Guard } from './guard.ts';
import type { Stat, Volume } from './volume.ts';

/** Where something is to be written, and what is there now. */
export interface Target {
  volume: Volume;
  guard: Guard;
  real: string;
  old: Stat | null;
  force: boolean;
}

/** A hidden name beside a path, of one length whatever the path's. The same `key` gives the same name. */
export function partialOf(real: string, key?: string): string {
  const { dir, base } = posix.parse(real);
  const digest = key === undefined ? randomBytes(10) : createHash('sha256').update(`${base}/${key}`).digest();
  return posix.join(dir, `.ptyline-${digest.toString('hex', 0, 10)}.part`);
}

/** Refuses before any work is done. A symlink is replaced itself, and never written through. */
export function checkTarget({ guard, real, old, force }: Target, kind: FileKind): void {
  if (pathToBytes(posix.basename(real)).length > FILES.name && !old) throw new Failure('ENAMETOOLONG');
  if (!old) return;
  if (old.kind === 'directory') throw new Failure(kind === 'directory' ? 'EEXIST' : 'EISDIR');
  // /dev/stdout and its like are symlinks.
  if (old.kind === 'other' || posix.dirname(real) === '/dev') throw new Failure('SPECIAL');
  if (kind === 'directory') throw new Failure('ENOTDIR');
  if (!force) throw new Failure('TAKEN');
  guard.checkRemoval(real, old.id);
}

/** Gives `from` the target's name. Without `force`, what has taken that name meanwhile stays. */
export async function takeName(target: Target, from: string, kind: FileKind): Promise<void> {
  const { volume, real } = target;
  if (!target.old) {
    try {
      return await volume.rename(from, real, kind);
    } catch (error) {
      if (!failedWith(error, 'EEXIST')) throw error;
    }
  }
  const old = await volume.lstat(real).catch(unless('ENOENT'));
  checkTarget({ ...target, old }, kind);
  await (old ? volume.replace(from, real) : volume.rename(from, real, kind));
}

export async function makeSymlink(target: Target, text: string): Promise<void> {
  const { volume, real, old } = target;
  if (text === '' || text.includes('\0')) throw new Failure('EINVAL');
  if (old?.kind === 'symlink' && (await volume.readlink(real)) === text) return;
  checkTarget(target, 'symlink');
  if (!old) return volume.symlink(text, real);
  const partial = partialOf(real);
  await volume.symlink(text, partial);
  await takeName(target, partial, 'symlink').catch(async (error: unknown) => {
    await volume.unlink(partial).catch(ignore);
    throw error;
  });
}

/** The owner and mode that a new file gets beside `real`. SFTP tells neither the user's id nor the umask. */
export async function probe(volume: Volume, real: string, mode: number): Promise<Stat> {
  const path = partialOf(real);
  const file = await volume.create(path, mode);
  try {
    return await file.stat();
  } finally {
    await file.close().catch(ignore);
    await volume.unlink(path).catch(ignore);
  }
}
