import { PtylineError, toPtylineError } from '../errors.ts';
import { joinPath, showPath } from '../file-names.ts';
import { isCut, transferEnded, type TransferEntry, type TransferPart, type TransferWant } from './steps.ts';

/** A file up to this size takes one read, so it is not checked for a change while it is read. */
export const SMALL = 64 * 1024;
const NOTHING = new Uint8Array();

export interface Sha256 {
  update(bytes: Uint8Array): unknown;
  /** Of what it has had so far. More may follow. */
  hex(): string;
}

export type SendableFile = Extract<TransferEntry, { kind: 'file' }> & {
  read(stretch: { offset: number; length?: number }): AsyncIterable<Uint8Array>;
  /** Its size now, and what has happened to it since it was listed or last looked at. */
  look?(): Promise<{ size: number; since: 'written' | 'replaced' | null }>;
};

/** The last piece of a file has its hash or its error. */
export type Piece = Omit<TransferPart, 'length' | 'path'> & { bytes: Uint8Array };

interface Reader {
  root: string;
  newHash(): Sha256;
  ended(): boolean;
}

/** What is wanted of a file, up to the size that it has when its turn comes, so that a log that grows has an end. */
export async function* piecesOf(
  file: SendableFile,
  { has, range }: TransferWant,
  reader: Reader,
): AsyncGenerator<Piece, void> {
  async function hashOf(offset: number, length: number): Promise<Sha256> {
    const hash = reader.newHash();
    for await (const bytes of file.read({ offset, length })) {
      if (reader.ended()) throw transferEnded();
      hash.update(bytes);
    }
    return hash;
  }
  const sizeNow = async (): Promise<number> => (await file.look?.())?.size ?? file.size;

  const [from, small, inTree] = [range?.offset ?? 0, file.size <= SMALL, file.path !== ''];
  let [offset, hash] = [from, reader.newHash()];
  try {
    // A tree may have been listed long ago.
    const size = inTree && !small ? await sizeNow() : file.size;
    const comparable = has && !range && (has.whole ? has.length === size : has.length <= size);
    const start = comparable ? await hashOf(0, has.length) : null;
    if (start && start.hex() === has?.sha256) [hash, offset] = [start, has.length];

    // The files of /proc say that they are empty.
    let end = range ? from + range.length : !has && (size === 0 || (small && inTree)) ? Infinity : size;
    let held: Uint8Array = NOTHING;
    if (offset < end)
      for await (const bytes of file.read({ offset, ...(end < Infinity && { length: end - offset }) })) {
        if (held.length > 0) yield { offset, bytes: held };
        offset += held.length;
        hash.update((held = bytes));
        if (end === Infinity && offset > SMALL) end = (await sizeNow()) || Infinity;
        if (offset + held.length >= end) break;
      }

    const [reached, sha256] = [offset + held.length, hash.hex()];
    const short = reached < end && end < Infinity;
    const since = short || reached > SMALL ? (await file.look?.())?.since : null;
    // A file that was only added to, or was opened once and then rotated away, is still what was read.
    const doubtful = size > 0 && (since === 'written' || (since === 'replaced' && (short || has)));
    if (doubtful && (short || (await hashOf(from, reached - from)).hex() !== sha256)) {
      const shown = showPath(joinPath(reader.root, file.path));
      throw new PtylineError('conflict', `Cannot copy ${shown}: it changed while it was being read. Try again.`);
    }
    yield { offset, bytes: held, sha256 };
  } catch (error) {
    if (isCut(error)) throw error;
    yield { offset, bytes: NOTHING, error: toPtylineError(error).toJSON() };
  }
}
