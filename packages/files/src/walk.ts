import { FILES, hasCode, joinPath, toPtylineError, type PtylineError } from '@ptyline/protocol';
import { explain, Failure } from './failures.ts';
import { offLimits, type Guard } from './guard.ts';
import { inBatches, sortedEntries, statOfListed } from './listing.ts';
import { readFile, type Stretch } from './reading.ts';
import type { Stat, Volume } from './volume.ts';

/** `path` is relative to the root of the walk, which itself is the empty path. */
export type Walked = { path: string } & (
  | (Stat & { kind: 'directory' })
  | (Stat & { kind: 'file'; read(stretch?: Stretch): AsyncGenerator<Buffer> })
  | (Stat & { kind: 'symlink'; target: string })
  /** `state` and `special` are never copied. `failed` could not be read; a directory whose listing fails is that too. */
  | { kind: 'skipped'; why: 'state' | 'special' | 'failed'; error: PtylineError }
);

export async function* explained(pieces: AsyncGenerator<Buffer>, path: string): AsyncGenerator<Buffer> {
  try {
    yield* pieces;
  } catch (error) {
    throw explain(error, 'read', path);
  }
}

/** A directory comes before what it holds, and that by name. It follows no symlink, and ends only if the link drops. */
export async function* walk(volume: Volume, guard: Guard, root: string, top: Stat): AsyncGenerator<Walked> {
  function skipped(path: string, why: 'state' | 'special' | 'failed', cause: unknown): Walked {
    if (hasCode(cause, 'ssh_failed', 'disconnected')) throw cause;
    return { path, kind: 'skipped', why, error: toPtylineError(explain(cause, 'copy', joinPath(root, path))) };
  }

  async function describe(path: string, stat: Stat): Promise<Walked> {
    const real = joinPath(root, path);
    if (guard.covers(real, stat.id)) return skipped(path, 'state', offLimits());
    if (real.length >= FILES.path) throw new Failure('ENAMETOOLONG');
    if (stat.kind === 'other') return skipped(path, 'special', new Failure('SPECIAL'));
    if (stat.kind === 'directory') return { ...stat, path, kind: 'directory' };
    if (stat.kind === 'symlink') return { ...stat, path, kind: 'symlink', target: await volume.readlink(real) };
    return {
      ...stat,
      path,
      kind: 'file',
      read: (stretch = {}) => explained(readFile(volume, real, stat, stretch), real),
    };
  }

  async function* visit(entry: Walked): AsyncGenerator<Walked, void, void> {
    if (entry.kind !== 'directory') return yield entry;
    const real = joinPath(root, entry.path);
    const listed = await sortedEntries(volume, real).catch((error: unknown) => skipped(entry.path, 'failed', error));
    if (!Array.isArray(listed)) return yield listed;
    yield entry;
    for (const batch of inBatches(listed)) {
      const described = batch.map((each) => {
        const path = joinPath(entry.path, each.name);
        return statOfListed(volume, real, each)
          .then((stat) => stat && describe(path, stat))
          .catch((error: unknown) => skipped(path, 'failed', error));
      });
      for (const child of await Promise.all(described))
        if (child?.kind === 'directory') yield* visit(child);
        else if (child) yield child;
    }
  }

  yield* visit(await describe('', top));
}
