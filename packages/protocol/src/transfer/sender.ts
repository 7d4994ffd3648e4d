import { hasCode, PtylineError, toPtylineError } from '../errors.ts';
import { joinPath, showPath } from '../file-names.ts';
import {
  inSequence,
  TRANSFER,
  weightOf,
  type Step,
  type TransferEntry,
  type TransferPart,
  type TransferSource,
  type TransferWant,
  type WithBytes,
} from './steps.ts';

/** Files up to this size are read whole and side by side, so that a disk's round trips do not add up. */
const SMALL = 64 * 1024;
const READ_AHEAD = 32;
/** Files in one step. The relay audits them in one go, while keystrokes wait. */
const MOST_PARTS = 100;

export interface Sha256 {
  update(bytes: Uint8Array): unknown;
  /** Of what it has had so far. More may follow. */
  hex(): string;
}

export type SendableFile = Extract<TransferEntry, { kind: 'file' }> & {
  read(stretch: { offset: number; length?: number }): AsyncIterable<Uint8Array>;
  /** Whether it may have been written to since it was listed. */
  touched?(): Promise<boolean>;
};
export type Sendable = Exclude<TransferEntry, { kind: 'file' }> | SendableFile;

/** The last piece of a file has its hash or its error. */
type Piece = Omit<TransferPart, 'length' | 'path'> & { bytes: Uint8Array };

interface Reading {
  path: string;
  pieces: AsyncGenerator<Piece, void>;
  next: Promise<IteratorResult<Piece, void>> | null;
}

const NOTHING = new Uint8Array();

/** The link is gone, which is no fault of one file. */
export const isCut = (error: unknown): error is PtylineError =>
  hasCode(error, 'disconnected', 'unreachable', 'host_offline', 'timeout', 'ssh_failed');

export const transferEnded = (): PtylineError => new PtylineError('disconnected', 'The transfer was ended.');

/** The sending end. A file is sent at the size that it was listed with, so a log that grows has an end. */
export class Sender implements TransferSource {
  readonly path: string;
  readonly #entries: AsyncIterator<Sendable> | Iterator<Sendable>;
  readonly #newHash: () => Sha256;
  readonly #inTurn = inSequence();
  readonly #files = new Map<string, SendableFile>();
  readonly #wanted: [SendableFile, TransferWant][] = [];
  readonly #reading: Reading[] = [];
  #begun = 0;
  #ended = false;

  constructor(path: string, entries: AsyncIterator<Sendable> | Iterator<Sendable>, newHash: () => Sha256) {
    [this.path, this.#entries, this.#newHash] = [path, entries, newHash];
  }

  list(): Promise<Step<'list', 'output'>> {
    return this.#inTurn(async () => {
      const entries: TransferEntry[] = [];
      for (let weight = 0; entries.length < TRANSFER.batch && weight < TRANSFER.piece / 2;) {
        const next = await this.#entries.next();
        if (next.done) return { entries, more: false };
        if (this.#files.size >= TRANSFER.entries) throw tooMany(this.path);
        let entry: TransferEntry = next.value;
        if (next.value.kind === 'file') {
          const { path, size, mode, modified } = next.value;
          this.#files.set(path, next.value);
          entry = { kind: 'file', path, size, mode, modified };
        }
        entries.push(entry);
        weight += weightOf(entry);
      }
      return { entries, more: true };
    });
  }

  want({ wants }: Step<'want', 'input'>): Promise<object> {
    return this.#inTurn(() => {
      for (const want of wants) {
        const file = this.#files.get(want.path);
        if (!file) throw new PtylineError('conflict', `${showPath(want.path)} was not listed, or was asked for twice.`);
        this.#files.delete(want.path);
        this.#wanted.push([file, want]);
      }
      return Promise.resolve({});
    });
  }

  read({ budget, skip }: Step<'read', 'input'>): Promise<WithBytes<Step<'read', 'output'>>> {
    return this.#inTurn(async () => {
      if (skip !== undefined && this.#reading[0]?.path === skip) await this.#reading.shift()?.pieces.return();
      const [parts, bytes]: [TransferPart[], Uint8Array[]] = [[], []];
      for (let room = budget, file; room > 0 && (file = this.#current());) {
        let part = parts.at(-1)?.path === file.path ? parts.at(-1) : undefined;
        if (!part && parts.length > 0 && (parts.length === MOST_PARTS || weightOf(file) >= room)) break;
        if (!part) room = Math.max(1, room - weightOf(file));
        const { value: piece } = await (file.next ?? file.pieces.next());
        if (!piece || this.#ended) throw transferEnded();
        const { offset, bytes: all, ...verdict } = piece;
        const now = all.subarray(0, room);
        if (!part) parts.push((part = { path: file.path, offset, length: 0 }));
        bytes.push(now);
        part.length += now.length;
        room -= now.length;
        const rest = { ...piece, offset: offset + now.length, bytes: all.subarray(now.length) };
        file.next = rest.bytes.length > 0 ? Promise.resolve({ value: rest }) : null;
        if (file.next || !(verdict.sha256 ?? verdict.error)) continue;
        Object.assign(part, verdict);
        this.#reading.shift();
      }
      return { parts, bytes, more: this.#reading.length > 0 || this.#begun < this.#wanted.length };
    });
  }

  async end(): Promise<object> {
    this.#ended = true;
    await Promise.allSettled([this.#entries.return?.(), ...this.#reading.map(({ pieces }) => pieces.return())]);
    return {};
  }

  #current(): Reading | undefined {
    if (this.#ended) throw transferEnded();
    for (let wanted; this.#reading.length < READ_AHEAD && (wanted = this.#wanted[this.#begun]); this.#begun++) {
      const pieces = this.#piecesOf(...wanted);
      const next = wanted[0].size <= SMALL ? pieces.next() : null;
      next?.catch(() => undefined);
      this.#reading.push({ path: wanted[0].path, pieces, next });
    }
    return this.#reading[0];
  }

  async *#piecesOf(file: SendableFile, { has, range }: TransferWant): AsyncGenerator<Piece, void> {
    let offset = range?.offset ?? 0;
    try {
      let hash = this.#newHash();
      const comparable = has && !range && has.length <= file.size && (!has.whole || has.length === file.size);
      const start = comparable ? await this.#hashOf(file, 0, has.length) : null;
      if (start && start.hex() === has?.sha256) [hash, offset] = [start, has.length];
      // The files of /proc say that they are empty.
      const end = range ? offset + range.length : file.size === 0 && !has ? Infinity : file.size;
      let held: Uint8Array = NOTHING;
      if (offset < end)
        for await (const bytes of file.read({ offset, ...(end < Infinity && { length: end - offset }) })) {
          if (held.length > 0) yield { offset, bytes: held };
          offset += held.length;
          hash.update((held = bytes));
        }
      const [from, reached, sha256] = [range?.offset ?? 0, offset + held.length, hash.hex()];
      const short = reached < end && end < Infinity;
      // What was only added to is still what was read.
      if ((short || file.size > SMALL) && (await file.touched?.()))
        if (short || (await this.#hashOf(file, from, reached - from)).hex() !== sha256) {
          const shown = showPath(joinPath(this.path, file.path));
          throw new PtylineError('conflict', `Cannot copy ${shown}: it changed while it was being read. Try again.`);
        }
      yield { offset, bytes: held, sha256 };
    } catch (error) {
      if (isCut(error)) throw error;
      yield { offset, bytes: NOTHING, error: toPtylineError(error).toJSON() };
    }
  }

  async #hashOf(file: SendableFile, offset: number, length: number): Promise<Sha256> {
    const hash = this.#newHash();
    for await (const bytes of file.read({ offset, length })) {
      if (this.#ended) throw transferEnded();
      hash.update(bytes);
    }
    return hash;
  }
}

export async function listAll(source: TransferSource): Promise<TransferEntry[]> {
  const entries: TransferEntry[] = [];
  for (let more = true; more;) {
    const page = await source.list();
    if (entries.push(...page.entries) > TRANSFER.entries) throw tooMany(source.path);
    more = page.more && page.entries.length > 0;
  }
  return entries;
}

function tooMany(path: string): PtylineError {
  const most = TRANSFER.entries.toLocaleString('en');
  return new PtylineError('too_large', `${showPath(path)} has more than ${most} entries. Copy it in parts.`);
}
