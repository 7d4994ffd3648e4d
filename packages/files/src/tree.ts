import { posix } from 'node:path';
import { isFileName, joinPath, showPath } from '@ptyline/protocol';
import { attempt, failedWith, refusal, unless } from './failures.ts';
import { offLimits, type Guard } from './guard.ts';
import { allDone, inBatches } from './listing.ts';
import { makeSymlink, probe, type Target } from './naming.ts';
import { canonical } from './spelling.ts';
import { Staged, unlessUnkept, type StageOptions } from './staged.ts';
import type { Attributes, Stat, Volume } from './volume.ts';

/** A directory can be written to until the tree is finished. */
const OWN = 0o700;
const SETGID = 0o2000;

interface Directory extends Stat {
  made: boolean;
}

export interface TreeOptions {
  force?: boolean | undefined;
}

/**
 * Writes under one root what a far side names. A path is relative, and the empty one is the root itself, which may be
 * a file. No symlink is followed, no name is taken twice, and directories are made as needed or merged into. Calls may
 * overlap, and a failure is that of its entry alone.
 */
export class TreeWriter {
  /** Absolute. */
  readonly root: string;
  readonly #disk: { volume: Volume; guard: Guard; windows: boolean };
  readonly #force: boolean;
  readonly #directories = new Map<string, Promise<Directory>>();
  readonly #wanted = new Map<string, Attributes>();
  /** A file that was abandoned may be sent again. */
  readonly #taken = new Map<string, { abandoned: boolean }>();
  #usualMode: Promise<number> | undefined;

  constructor(disk: { volume: Volume; guard: Guard; windows: boolean }, root: string, { force = false }: TreeOptions) {
    [this.#disk, this.root, this.#force] = [disk, root, force];
  }

  /** What is there now, as to tell whether an earlier transfer finished it. It makes the directories above. */
  find(path: string): Promise<Stat | null> {
    return this.#entry(path, async (own) => (await this.#target(own, true)).old);
  }

  /** Its time, and a mode that would forbid writing, are set by `finish`. */
  directory(path: string, attributes: Attributes = {}): Promise<void> {
    return this.#entry(path, async (own) => {
      if (this.#wanted.has(own) || this.#taken.has(own)) throw twice();
      this.#wanted.set(own, attributes);
      await this.#directory(own);
    });
  }

  stage(path: string, { resume }: StageOptions = {}): Promise<Staged> {
    return this.#take(path, async (target, own) => {
      const usualMode = (): Promise<number> =>
        (this.#usualMode ??= probe(target.volume, target.real, 0o666).then(({ mode }) => mode));
      const staged = await Staged.open(target, { resume, usualMode });
      this.#taken.set(own, staged);
      return staged;
    });
  }

  /** A whole file at once. */
  async file(path: string, bytes: Uint8Array, attributes?: Attributes): Promise<void> {
    const staged = await this.stage(path);
    await staged.write(bytes);
    await staged.commit(attributes);
    this.#taken.set(canonical(path), DONE);
  }

  /** Its text is kept as it is, wherever it points. One that is there with the same text is no conflict. */
  symlink(path: string, text: string): Promise<void> {
    return this.#take(path, (target) => makeSymlink(target, text));
  }

  /** Gives the directories their modes and times. One that was there keeps its mode, unless forced and below the root. */
  async finish(): Promise<void> {
    const depthOf = (path: string): number => (path === '' ? 0 : path.split('/').length);
    const levels: [string, Attributes][][] = [];
    for (const wanted of this.#wanted) (levels[depthOf(wanted[0])] ??= []).push(wanted);
    for (const level of levels.filter(Boolean).reverse())
      for (const batch of inBatches(level)) await allDone(batch.map((wanted) => this.#settle(...wanted)));
  }

  async #settle(path: string, { mode, modified }: Attributes): Promise<void> {
    const now = await this.#directories.get(path)?.catch(() => null);
    if (!now) return;
    const bits = mode === undefined ? undefined : (mode & 0o1777) | (now.mode & SETGID);
    // One that has the mode of an unfinished directory was made by an earlier try.
    const ours = now.made || (this.#force && path !== '') || now.mode === ((bits ?? 0) | OWN);
    const real = joinPath(this.root, path);
    await attempt('write', real, () =>
      this.#disk.volume.set(real, { mode: ours ? bits : undefined, modified }).catch(unlessUnkept),
    );
  }

  #entry<T>(path: string, work: (own: string) => Promise<T>): Promise<T> {
    return attempt('write', joinPath(this.root, path), async () => {
      const fits = (name: string): boolean => isFileName(name) && !(this.#disk.windows && /[\\:]/.test(name));
      if (path !== '' && !path.split('/').every(fits))
        throw refusal('forbidden', `the name ${showPath(path)} is no path inside the destination`);
      return work(canonical(path));
    });
  }

  #take<T>(path: string, work: (target: Target, own: string) => Promise<T>): Promise<T> {
    return this.#entry(path, async (own) => {
      if (this.#taken.get(own)?.abandoned === false || this.#wanted.has(own)) throw twice();
      this.#taken.set(own, DONE);
      try {
        return await work(await this.#target(own, false), own);
      } catch (error) {
        this.#taken.delete(own);
        throw error;
      }
    });
  }

  /** In a directory that was just made there is nothing to look for, and taking a name never overwrites. */
  async #target(path: string, look: boolean): Promise<Target> {
    const { volume, guard } = this.#disk;
    const real = joinPath(this.root, path);
    if (guard.covers(real)) throw offLimits();
    const parent = path === '' ? null : await this.#directory(path.slice(0, Math.max(0, path.lastIndexOf('/'))));
    const old = parent?.made && !look ? null : await volume.lstat(real).catch(unless('ENOENT'));
    if (old && guard.covers(real, old.id)) throw offLimits();
    return { volume, guard, real, old, force: this.#force };
  }

  #directory(path: string): Promise<Directory> {
    const directory = this.#directories.get(path) ?? this.#makeDirectory(path);
    this.#directories.set(path, directory);
    return directory;
  }

  async #makeDirectory(path: string): Promise<Directory> {
    const { volume, real, old } = await this.#target(path, false);
    const { mode } = this.#wanted.get(path) ?? {};
    let made = !old;
    if (made)
      await volume.mkdir(real, ((mode ?? 0o777) & 0o777) | OWN).catch((error: unknown) => {
        if (!failedWith(error, 'EEXIST')) throw error;
        made = false;
      });
    const stat = old ?? (await volume.lstat(real));
    if (stat.kind !== 'directory') {
      const what =
        stat.kind === 'symlink' ? 'a symlink, which is not followed' : 'there already, and is not a directory';
      throw refusal('conflict', `${showPath(posix.basename(real))} is ${what}`);
    }
    const bits = mode === undefined ? stat.mode : (mode & 0o1777) | OWN | (stat.mode & SETGID);
    if (made && bits !== stat.mode) await volume.set(real, { mode: bits }).catch(unlessUnkept);
    return { ...stat, made };
  }
}

const DONE = { abandoned: false };
const twice = (): Error => refusal('conflict', 'it was sent twice');
