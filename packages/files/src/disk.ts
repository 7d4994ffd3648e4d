import { posix } from 'node:path';
import { FILES, joinPath, type FileEntry } from '@ptyline/protocol';
import { attempt, explain, Failure, refusal, unless } from './failures.ts';
import { Guard } from './guard.ts';
import { LocalVolume } from './local.ts';
import { locate, type Located } from './locate.ts';
import { move } from './moving.ts';
import type { Target } from './naming.ts';
import { entryOf, Pages, type Page } from './pages.ts';
import { readFile, type Stretch } from './reading.ts';
import { checkExpendable, removeTree } from './removing.ts';
import { canonical } from './spelling.ts';
import { Staged, type StageOptions } from './staged.ts';
import { TreeWriter, type TreeOptions } from './tree.ts';
import type { Stat, Volume } from './volume.ts';
import { explained, walk, type Walked } from './walk.ts';

export interface DiskOptions {
  /** What `~` names. */
  home: string;
  /** Where a relative path starts. By default, the home. */
  cwd?: string;
  /** Files and directories that nothing may read, change, move or remove. */
  offLimits?: string[];
}

type Found = Located & { guard: Guard };
type Options<Flag extends string> = { [F in Flag]?: boolean | undefined } & { signal?: AbortSignal | undefined };

/** Files, here or over SFTP. Each failure is a PtylineError that names the path and the cause. A path that it gives is real. */
export class Disk {
  readonly home: string;
  readonly #volume: Volume;
  readonly #options: DiskOptions;
  readonly #pages: Pages;

  constructor(volume: Volume, options: DiskOptions) {
    [this.#volume, this.#options, this.home] = [volume, options, options.home];
    this.#pages = new Pages(volume);
  }

  /** It keeps `..`, whose meaning depends on symlinks. */
  absolute(path: string): string {
    const own = canonical(path);
    if (/^~(\/|$)/.test(own)) return joinPath(this.home, own.slice(2));
    return own.startsWith('/') ? own : joinPath(this.#options.cwd ?? this.home, own);
  }

  /** Null if there is nothing there. A last symlink is followed with `follow`, or if the path ends with a slash. */
  find(path: string, { follow = false }: Options<'follow'> = {}): Promise<(Stat & { path: string }) | null> {
    return this.#at('open', path, follow, ({ real, stat }) => stat && { ...stat, path: real });
  }

  stat(path: string, { follow = false }: Options<'follow'> = {}): Promise<Stat & { path: string }> {
    return this.#at('open', path, follow, (found) => ({ ...existing(found), path: found.real }));
  }

  /** As `stat`, in the form that methods give. */
  describe(path: string, { follow = false }: Options<'follow'> = {}): Promise<FileEntry & { path: string }> {
    return this.#at('open', path, follow, async (found) => ({
      ...(await entryOf(this.#volume, found.real, existing(found))),
      path: found.real,
    }));
  }

  list(path: string, page: { after?: string | undefined; limit?: number } = {}): Promise<Page & { path: string }> {
    return this.#at('list', path, true, async (found) => {
      if (existing(found).kind !== 'directory') throw new Failure('ENOTDIR');
      return { path: found.real, ...(await this.#pages.page(found.real, page.after, page.limit ?? FILES.page.usual)) };
    });
  }

  /** Follows symlinks. Each piece is the caller's to keep. */
  async *read(path: string, stretch: Stretch = {}): AsyncGenerator<Buffer> {
    const { real, stat } = await this.#at('read', path, true, (found) => found);
    yield* explained(readFile(this.#volume, real, stat, stretch), this.absolute(path));
  }

  /** All under a path, and that first. `follow` is about the path itself. It throws only for that, or a dropped link. */
  async *walk(path: string, { follow = false }: Options<'follow'> = {}): AsyncGenerator<Walked> {
    const { guard, real, top } = await this.#at('read', path, follow, (found) => ({ ...found, top: existing(found) }));
    for await (const entry of walk(this.#volume, guard, real, top)) {
      if (entry.kind === 'skipped' && entry.path === '') throw entry.error;
      yield entry;
    }
  }

  stage(path: string, { force = false, resume }: StageOptions & Options<'force'> = {}): Promise<Staged> {
    return this.#at('write', path, false, (found) => {
      if (!found.stat && /\/\.?$/.test(path)) throw new Failure('ENOENT');
      return Staged.open(this.#target(found, force), { resume });
    });
  }

  /** The one way to write what a far side names. The directory above `root` must exist. */
  tree(root: string, options: TreeOptions = {}): Promise<TreeWriter> {
    return this.#at('write', root, false, (found) => {
      const { volume, guard, real } = this.#target(found, false);
      return new TreeWriter({ volume, guard, windows: /^\/[a-z]:/i.test(this.home) }, real, options);
    });
  }

  mkdir(path: string, { parents = false }: Options<'parents'> = {}): Promise<{ path: string; made: boolean }> {
    return this.#at('make', path, parents, async ({ real, stat, missing }) => {
      if (stat?.kind === 'directory' && parents) return { path: real, made: false };
      if (stat) throw new Failure('EEXIST');
      if (missing.length > 0 && !parents)
        throw refusal('not_found', 'the directory above it does not exist. Make that too with --parents');
      for (const each of [...missing, real])
        await this.#volume.mkdir(each, 0o777).catch(unless(parents ? 'EEXIST' : ''));
      return { path: real, made: true };
    });
  }

  /** With `force`, a missing path is no failure. */
  remove(path: string, options: Options<'recursive' | 'force'> = {}): Promise<{ path: string; removed: number }> {
    return this.#at('remove', itself(path), false, async (found) => {
      const { real, guard } = found;
      if (!found.stat && options.force) return { path: real, removed: 0 };
      const stat = await this.#expendable(path, found);
      if (stat.kind === 'directory' && !options.recursive)
        throw refusal('conflict', 'it is a directory. Remove it and all in it with -r (recursive)');
      return {
        path: real,
        removed: await removeTree({ volume: this.#volume, guard, signal: options.signal }, real, stat),
      };
    });
  }

  /** As mv: into `to` if that is a directory, and by copying if it is on another file system. */
  async move(
    from: string,
    to: string,
    { force = false, signal }: Options<'force'> = {},
  ): Promise<{ path: string; to: string }> {
    const source = await this.#at('move', itself(from), false, async (found) => ({
      real: found.real,
      stat: await this.#expendable(from, found),
    }));
    let named = this.absolute(to);
    try {
      const there = await locate(this.#volume, named, true).catch(unless('ELOOP'));
      const itsOwnName = there?.stat?.id && there.stat.id === source.stat.id && there.real !== source.real;
      if (there?.stat?.kind === 'directory' && !itsOwnName) named = joinPath(named, posix.basename(source.real));
      else if (named.endsWith('/.') || (named.endsWith('/') && source.stat.kind !== 'directory'))
        throw new Failure('ENOENT');
      const target = this.#target(await this.#locate(itself(named), false), force);
      await move(source.real, source.stat, target, signal);
      return { path: source.real, to: target.real };
    } catch (error) {
      throw explain(error, 'move', source.real, named);
    }
  }

  async #expendable(path: string, found: Found): Promise<Stat> {
    const stat = existing(found);
    const home = await locate(this.#volume, this.home, true).catch(() => null);
    for (const each of [this.home, home?.real ?? this.home]) checkExpendable(found.real, each);
    found.guard.checkRemoval(found.real, stat.id);
    if (/(^|\/)\.\.?$/.test(itself(path))) throw refusal('conflict', 'name the directory itself, not "." or ".."');
    return stat;
  }

  #target({ guard, real, stat, missing }: Found, force: boolean): Target {
    if (missing.length > 0) throw refusal('not_found', 'no such directory. Make the one above it first');
    return { volume: this.#volume, guard, real, old: stat, force };
  }

  async #locate(absolute: string, follow: boolean): Promise<Found> {
    if (absolute.includes('\0')) throw new Failure('EINVAL');
    if (absolute.length >= FILES.path) throw new Failure('ENAMETOOLONG');
    const kept = (this.#options.offLimits ?? []).map((path) => this.absolute(path));
    const [found, guard] = await Promise.all([locate(this.#volume, absolute, follow), Guard.of(this.#volume, kept)]);
    guard.check(found);
    return { ...found, guard };
  }

  #at<T>(act: string, path: string, follow: boolean, work: (found: Found) => T | Promise<T>): Promise<T> {
    const absolute = this.absolute(path);
    return attempt(act, absolute, async () => work(await this.#locate(absolute, follow)));
  }
}

export class LocalDisk extends Disk {
  constructor(options: DiskOptions) {
    super(new LocalVolume(), options);
  }
}

function existing({ stat }: Located): Stat {
  if (!stat) throw new Failure('ENOENT');
  return stat;
}

/** Without the last slash, which would follow a symlink. */
const itself = (path: string): string => path.replace(/(?<=[^/])\/+$/, '');
