import { PtylineError } from '../errors.ts';
import { showPath } from '../file-names.ts';
import { piecesOf, SMALL, type Piece, type SendableFile, type Sha256 } from './pieces.ts';
import {
  inSequence,
  TRANSFER,
  transferEnded,
  weightOf,
  type Step,
  type TransferEntry,
  type TransferPart,
  type TransferSource,
  type TransferWant,
  type WithBytes,
} from './steps.ts';

/** Small files that are read side by side, so that a disk's round trips do not add up. */
const READ_AHEAD = 32;
/** Files in one step. The relay audits them in one go, while keystrokes wait. */
const MOST_PARTS = 100;

export type Sendable = Exclude<TransferEntry, { kind: 'file' }> | SendableFile;

interface Reading {
  path: string;
  pieces: AsyncGenerator<Piece, void>;
  next: Promise<IteratorResult<Piece, void>> | null;
}

/** The sending end, which packs the files that are wanted into steps. */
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
      const pieces = piecesOf(...wanted, { root: this.path, newHash: this.#newHash, ended: () => this.#ended });
      const next = wanted[0].size <= SMALL ? pieces.next() : null;
      next?.catch(() => undefined);
      this.#reading.push({ path: wanted[0].path, pieces, next });
    }
    return this.#reading[0];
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
