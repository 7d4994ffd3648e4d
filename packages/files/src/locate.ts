import { posix } from 'node:path';
import { Failure, ignore, refusal, unless } from './failures.ts';
import type { Stat, Volume } from './volume.ts';

/** As in Linux. */
const MOST_LINKS = 40;
/** The kernel does not resolve these by their text: `root` may be a container's, and `fd/3` a deleted file. */
const PROCESS_LINK = /^\/proc\/\d+\//;

export interface Located {
  /** With no symlink, `.` or `..` in it, except a last symlink that was not to be followed. */
  real: string;
  /** Null if there is nothing there. */
  stat: Stat | null;
  /** The directories above it that do not exist, from the top. */
  missing: string[];
  /** Everything that was passed on the way, symlinks too. */
  passed: { real: string; id: string | null }[];
}

export const isWithin = (path: string, directory: string): boolean =>
  path === directory || directory === '/' || path.startsWith(`${directory}/`);

/**
 * Resolves an absolute path as the kernel would. SFTP's own REALPATH cannot tell a loop from a missing file, and some
 * servers follow no link in it.
 */
export async function locate(volume: Volume, path: string, follow: boolean): Promise<Located> {
  const found: Located = { real: '/', stat: null, missing: [], passed: [] };
  const asked = new Map<string, Promise<Stat | null>>();
  const lstat = (real: string): Promise<Stat | null> => {
    const answer = asked.get(real) ?? volume.lstat(real).catch(unless('ENOENT'));
    asked.set(real, answer);
    return answer;
  };
  let names: string[] = [];
  /** Asks about each step at once, so that a path costs one round trip and not one for each name. */
  const takeUp = (text: string): void => {
    names = [...text.split('/').filter(Boolean), ...(text.endsWith('/') ? ['.'] : []), ...names];
    let ahead = found.real;
    for (const name of names) lstat((ahead = posix.join(ahead, name))).catch(ignore);
  };

  takeUp(path);
  for (let links = 0, name = names.shift(); name !== undefined; name = names.shift()) {
    const real = posix.join(found.real, name);
    const stat = found.missing.length > 0 ? null : await lstat(real);
    if (stat) found.passed.push({ real, id: stat.id });
    if (stat?.kind === 'symlink' && (follow || names.length > 0)) {
      if (++links > MOST_LINKS) throw new Failure('ELOOP');
      if (PROCESS_LINK.test(real))
        throw refusal('forbidden', "it leads through a process's link in /proc. Name the file itself");
      const target = await volume.readlink(real);
      if (target.startsWith('/')) found.real = '/';
      takeUp(target);
      continue;
    }
    if (!stat && name === '..') throw new Failure('ENOENT');
    if (stat && stat.kind !== 'directory' && names.length > 0) throw new Failure('ENOTDIR');
    if (!stat && name !== '.' && names.some((next) => next !== '.')) found.missing.push(real);
    Object.assign(found, { real, stat });
  }
  return found;
}
