import { isFileName, joinPath, PtylineError, showPath, type SinkTerms } from '@ptyline/protocol';
import type { Disk } from '../disk.ts';
import { markerOf } from './partials.ts';

/** Where a copy goes, as cp decides it, and whether an unfinished tree from the same source is there. */
export async function destinationOf(disk: Disk, terms: SinkTerms): Promise<{ root: string; unfinished: boolean }> {
  const { path, name, recursive, source } = terms;
  if (name !== undefined && !isFileName(name))
    throw new PtylineError('invalid_input', `${showPath(name)} is not the name of a file.`);
  const isMarked = async (directory: string): Promise<boolean> =>
    recursive && (await disk.find(joinPath(directory, markerOf(source))).catch(() => null)) !== null;

  const there = await disk.find(path, { follow: true });
  if (there?.kind !== 'directory') {
    if (path.endsWith('/.') || (path.endsWith('/') && !recursive))
      throw new PtylineError(
        'not_found',
        `Cannot write to ${showPath(disk.absolute(path).replace(/\/+\.$/, '/'))}: no such directory.`,
      );
    return { root: path.replace(/(?<=[^/])\/+$/, ''), unfinished: false };
  }
  // The first try made this directory, so a repeat must not go inside it.
  if (await isMarked(there.path)) return { root: there.path, unfinished: true };
  const root = joinPath(there.path, name ?? '');
  return { root, unfinished: await isMarked(root) };
}
