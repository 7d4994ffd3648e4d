import { PtylineError } from '@ptyline/protocol';
import { attempt, ignore, refusal, unless } from './failures.ts';
import { checkTarget, partialOf, probe, takeName, type Target } from './naming.ts';
import { piecesOf } from './reading.ts';
import type { Attributes, OpenFile } from './volume.ts';
import { explained } from './walk.ts';

/** Syncing costs milliseconds, which thousands of small files cannot each pay. */
const SYNCED_FROM = 1024 * 1024;
const PRIVATE = 0o600;

/** For `catch`: a disk such as FAT, or a server, may keep no modes, times or owners. */
export const unlessUnkept = unless('EPERM', 'EACCES', 'ENOTSUP', 'ENOSYS', 'EINVAL');

export interface StageOptions {
  /** Names the content, as by its source, size and time. What an earlier write under this key left is taken up. */
  resume?: string | undefined;
}

/** A file being written under a hidden name. End it with `commit`, `discard` or `close`, and await each call. */
export class Staged {
  /** The bytes that it has: at first, those of an earlier write. */
  offset: number;
  readonly #target: Target;
  readonly #partial: string;
  readonly #file: OpenFile;
  readonly #resumable: boolean;
  readonly #usualMode: () => Promise<number>;
  readonly #writes: Promise<void>[] = [];
  #closed: Promise<void> | null = null;
  /** After a failed write there may be a hole, so nothing is kept. */
  #spoilt = false;
  #state: 'open' | 'committed' | 'abandoned' = 'open';

  private constructor(target: Target, at: { partial: string; file: OpenFile; offset: number }, how: How) {
    [this.#target, this.#partial, this.#file, this.offset] = [target, at.partial, at.file, at.offset];
    this.#resumable = how.resume !== undefined;
    this.#usualMode = how.usualMode ?? (async () => (await probe(target.volume, target.real, 0o666)).mode);
  }

  static async open(target: Target, how: How): Promise<Staged> {
    const { volume, real } = target;
    checkTarget(target, 'file');
    let partial = partialOf(real, how.resume);
    const left = how.resume === undefined ? null : await volume.lstat(partial).catch(unless('ENOENT'));
    if (left) {
      // In a shared directory, someone else could have put a file of their own under that name.
      const own = await probe(volume, real, PRIVATE);
      if (left.kind === 'file' && left.owner?.uid === own.owner?.uid && left.mode === own.mode)
        return new Staged(target, { partial, file: await volume.open(partial, 'update'), offset: left.size }, how);
      await volume.unlink(partial).catch(() => (partial = partialOf(real)));
    }
    return new Staged(target, { partial, file: await volume.create(partial, PRIVATE), offset: 0 }, how);
  }

  /** Absolute. */
  get path(): string {
    return this.#target.real;
  }

  get abandoned(): boolean {
    return this.#state === 'abandoned';
  }

  /** Reads back what it has, as for a hash of the whole. */
  async *read(): AsyncGenerator<Buffer> {
    await this.#step(() => this.#drain(0));
    yield* explained(piecesOf(this.#target.volume, this.#file, this.offset, { length: this.offset }), this.path);
  }

  /** Appends. It resolves once there is room for more, so `bytes` must not change, and a failure may come later. */
  write(bytes: Uint8Array): Promise<void> {
    const { piece, depth } = this.#target.volume;
    return this.#step(async () => {
      for (let at = 0; at < bytes.length; at += piece) {
        if (this.#closed) throw refusal('conflict', 'the write was ended');
        const part = bytes.subarray(at, at + piece);
        const written = this.#file.write(this.offset, part);
        written.catch((error: unknown) => (this.#spoilt ||= !(error instanceof PtylineError)));
        this.#writes.push(written);
        this.offset += part.length;
        await this.#drain(depth - 1);
      }
    });
  }

  /** Gives it its name. With no `mode`, it has that of the file it replaces, or the usual one. Set-id bits are dropped. */
  commit({ mode, modified }: Attributes = {}): Promise<void> {
    const { old } = this.#target;
    const replaced = old?.kind === 'file' ? old : null;
    return this.#step(async () => {
      await this.#drain(0);
      if (this.offset >= SYNCED_FROM) await this.#file.sync().catch(unless('ENOTSUP', 'EINVAL'));
      if (this.#resumable) await this.#checkStillOurs();
      const bits = (mode ?? replaced?.mode ?? (await this.#usualMode())) & 0o777;
      await this.#file.set({ mode: bits, modified }).catch(unlessUnkept);
      if (replaced?.owner) await this.#file.chown(replaced.owner).catch(unlessUnkept);
      await this.#closeFile();
      await takeName(this.#target, this.#partial, 'file');
      this.#state = 'committed';
    });
  }

  /** Removes the partial. It never fails, and does nothing once the write has ended. */
  discard(): Promise<void> {
    return this.#abandon(false);
  }

  /** Like `discard`, but a partial with a `resume` key stays. */
  close(): Promise<void> {
    return this.#abandon(this.#resumable && this.offset > 0);
  }

  async #abandon(keep: boolean): Promise<void> {
    if (this.#state !== 'open') return;
    this.#state = 'abandoned';
    await this.#closeFile().catch(ignore);
    if (!keep || this.#spoilt) await this.#target.volume.unlink(this.#partial).catch(ignore);
  }

  /** A failure ends the write. Only a dropped link leaves something to resume. */
  #step(work: () => Promise<void>): Promise<void> {
    return attempt('write', this.path, async () => {
      if (this.#state !== 'open') throw refusal('conflict', 'the write was ended');
      await work().catch(async (error: unknown) => {
        await (error instanceof PtylineError ? this.close() : this.discard());
        throw error;
      });
    });
  }

  async #drain(leave: number): Promise<void> {
    while (this.#writes.length > leave) {
      await this.#writes[0];
      void this.#writes.shift();
    }
  }

  #closeFile(): Promise<void> {
    return (this.#closed ??= Promise.allSettled(this.#writes).then(() => this.#file.close()));
  }

  /** Two writes under one key share a name. If the other has started afresh, that name is now half a file. */
  async #checkStillOurs(): Promise<void> {
    const named = await this.#target.volume.lstat(this.#partial).catch(unless('ENOENT'));
    if (named?.size === this.offset) return;
    this.#state = 'abandoned';
    await this.#closeFile().catch(ignore);
    throw refusal('conflict', 'another transfer is writing the same file');
  }
}

interface How extends StageOptions {
  usualMode?: () => Promise<number>;
}
