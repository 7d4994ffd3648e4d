import { posix } from 'node:path';
import {
  inSequence,
  isCut,
  joinPath,
  PtylineError,
  toPtylineError,
  TRANSFER,
  transferEnded,
  type Sha256,
  type SinkTerms,
  type Step,
  type TransferEntry,
  type TransferFailure,
  type TransferPart,
  type TransferSink,
  type TransferWant,
  type WithBytes,
} from '@ptyline/protocol';
import type { Disk } from '../disk.ts';
import { explain, Failure, ignore, refusal } from '../failures.ts';
import { allDone, inBatches } from '../listing.ts';
import { partialOf } from '../naming.ts';
import type { Staged } from '../staged.ts';
import type { TreeWriter } from '../tree.ts';
import type { Attributes, Stat } from '../volume.ts';
import { destinationOf } from './destination.ts';
import { markerOf, sweep } from './partials.ts';
import { newSha256 } from './sending.ts';

/** A smaller file is sent again sooner than its start is looked for. */
const RESUMED_FROM = 256 * 1024;

interface Awaited {
  entry: Extract<TransferEntry, { kind: 'file' }>;
  /** What was there when it was offered. */
  has?: TransferWant['has'];
  hash?: Sha256;
  staged?: Staged;
}

/** The receiving end. It trusts nothing that it is sent, and a file's failure is that file's alone. */
export class Receiver implements TransferSink {
  readonly path: string;
  readonly #disk: Disk;
  readonly #tree: TreeWriter;
  readonly #terms: SinkTerms;
  readonly #inTurn = inSequence();
  readonly #awaited = new Map<string, Awaited>();
  readonly #swept = new Set<string>();
  #offered = 0;
  /** The disk was full, so the tree stays unfinished, for a repeat to take up. */
  #full = false;
  #ending: Promise<object> | null = null;

  private constructor(disk: Disk, tree: TreeWriter, terms: SinkTerms) {
    [this.path, this.#disk, this.#tree, this.#terms] = [tree.root, disk, tree, terms];
  }

  static async open(disk: Disk, terms: SinkTerms): Promise<Receiver> {
    const { root, unfinished } = await destinationOf(disk, terms);
    return new Receiver(disk, await disk.tree(root, terms), { ...terms, again: terms.again || unfinished });
  }

  offer({ entries }: Step<'offer', 'input'>): Promise<Step<'offer', 'output'>> {
    return this.#inTurn(async () => {
      if ((this.#offered += entries.length) > TRANSFER.entries)
        throw new PtylineError('too_large', `A tree has at most ${TRANSFER.entries} entries.`);
      const { results, failures } = await this.#each(entries, (entry) => this.#consider(entry));
      return { wants: results, failures };
    });
  }

  write({ parts, bytes }: WithBytes<Step<'write', 'input'>>): Promise<Step<'write', 'output'>> {
    return this.#inTurn(async () => {
      const all = Buffer.concat(bytes);
      let at = 0;
      const pieces = parts.map((part) => ({ ...part, bytes: all.subarray(at, (at += part.length)) }));
      if (at !== all.length || new Set(parts.map(({ path }) => path)).size < parts.length)
        throw new PtylineError('bad_frame', 'A step of the transfer does not have the bytes that it describes.');
      const { results, failures } = await this.#each(pieces, (piece) => this.#take(piece));
      return { written: results, failures };
    });
  }

  end({ how }: Step<'end', 'input'>): Promise<object> {
    return (this.#ending ??= (async () => {
      const sound = await this.#inTurn(() => Promise.resolve(true)).catch(ignore);
      for (const { staged } of this.#awaited.values()) await (how === 'pause' ? staged?.close() : staged?.discard());
      if (how !== 'done' || !sound || this.#full || !this.#terms.recursive) return {};
      await this.#disk.remove(joinPath(this.path, markerOf(this.#terms.source)), { force: true }).catch(ignore);
      await this.#tree.finish();
      return {};
    })());
  }

  async #each<T extends { path: string }, R>(items: T[], work: (item: T) => Promise<R | null>) {
    const [results, failures]: [R[], TransferFailure[]] = [[], []];
    const attempt = (item: T): Promise<R | null> =>
      work(item).catch(async (error: unknown) => {
        if (isCut(error)) throw error;
        await this.#drop(item.path);
        const explained = toPtylineError(explain(error, 'write', joinPath(this.path, item.path)));
        this.#full ||= explained.code === 'disk_full';
        failures.push({ path: item.path, error: explained.toJSON() });
        return null;
      });
    for (const batch of inBatches(items)) {
      if (this.#ending) throw transferEnded();
      for (const result of await allDone(batch.map(attempt))) if (result !== null) results.push(result);
    }
    return { results, failures };
  }

  async #consider(entry: TransferEntry): Promise<TransferWant | null> {
    const [{ path }, { recursive, force, again, source }] = [entry, this.#terms];
    if (path === '' ? entry.kind !== (recursive ? 'directory' : 'file') : !recursive)
      throw refusal('forbidden', 'it is not what was asked for');
    if (entry.kind === 'symlink') await this.#tree.symlink(path, entry.target);
    if (entry.kind === 'directory') await this.#tree.directory(path, entry);
    if (entry.kind === 'directory' && path === '') await this.#mark();
    if (entry.kind !== 'file') return null;

    const file: Awaited = { entry };
    const old = await this.#tree.find(path);
    if (old?.kind === 'directory') throw new Failure('EISDIR');
    if (entry.size >= RESUMED_FROM && (force || !old)) {
      await this.#sweep(posix.dirname(joinPath(this.path, path)));
      const staged = await this.#tree.stage(path, { resume: source });
      file.hash = await this.#hashOf(staged.read()).finally(() => staged.close());
      if (staged.offset > 0) file.has = { length: staged.offset, sha256: file.hash.hex(), whole: false };
    }
    if (!file.has && again && old?.kind === 'file' && old.size === entry.size && isAsSent(old, entry)) {
      const hash = await this.#hashOf(this.#disk.read(joinPath(this.path, path)));
      file.has = { length: old.size, sha256: hash.hex(), whole: true };
    } else if (old && !force) throw new Failure('TAKEN');
    if (this.#awaited.has(path)) throw refusal('conflict', 'it was sent twice');
    this.#awaited.set(path, file);
    return { path, has: file.has };
  }

  async #take({ path, offset, sha256, error, bytes }: TransferPart & { bytes: Uint8Array }) {
    const file = this.#awaited.get(path);
    if (!file || error) return this.#drop(path);
    if (file.has?.whole && offset === file.has.length && sha256 === file.has.sha256) {
      this.#awaited.delete(path);
      // It may have been killed just as the file took its name.
      await this.#disk.remove(partialOf(joinPath(this.path, path), this.#terms.source), { force: true }).catch(ignore);
      return { path, size: offset, sha256 };
    }
    if (!file.staged && offset === 0) file.hash = newSha256();
    const [staged, { hash }] = [(file.staged ??= await this.#stage(path, offset)), file];
    if (!hash || staged.offset !== offset) throw refusal('conflict', 'another transfer is writing the same file');
    await staged.write(bytes);
    hash.update(bytes);
    if (sha256 === undefined) return null;
    if (hash.hex() !== sha256)
      throw refusal('conflict', 'what arrived has another SHA-256 than what was sent. Try again');
    await staged.commit(file.entry);
    this.#awaited.delete(path);
    return { path, size: staged.offset, sha256 };
  }

  /** Even a small file has a key, so that a repeat finds what a killed process left of it. */
  async #stage(path: string, offset: number): Promise<Staged> {
    const open = (): Promise<Staged> => this.#tree.stage(path, { resume: this.#terms.source });
    const staged = await open();
    return offset === 0 && staged.offset > 0 ? staged.discard().then(open) : staged;
  }

  async #drop(path: string): Promise<null> {
    const staged = this.#awaited.get(path)?.staged;
    this.#awaited.delete(path);
    await staged?.discard();
    return null;
  }

  /** A directory that takes no marker may still have directories in it that take files. */
  async #mark(): Promise<void> {
    await this.#sweep(this.path);
    await this.#tree.file(markerOf(this.#terms.source), new Uint8Array(), { mode: 0o600 }).catch(ignore);
  }

  async #sweep(directory: string): Promise<void> {
    if (this.#swept.has(directory)) return;
    this.#swept.add(directory);
    await sweep(this.#disk, directory).catch(ignore);
  }

  async #hashOf(pieces: AsyncIterable<Uint8Array>): Promise<Sha256> {
    const hash = newSha256();
    for await (const bytes of pieces) {
      if (this.#ending) throw transferEnded();
      hash.update(bytes);
    }
    return hash;
  }
}

/** SFTP keeps whole seconds, and FAT every other one. */
const isAsSent = (old: Stat, { modified = old.modified }: Attributes): boolean =>
  Math.abs(old.modified - modified) < 2000;
