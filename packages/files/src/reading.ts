import { Failure, ignore } from './failures.ts';
import type { OpenFile, Stat, Volume } from './volume.ts';

/** What is asked for beyond a file's stated size, where a file of /proc has all of its text. */
const BEYOND = 32 * 1024;

export interface Stretch {
  offset?: number | undefined;
  /** By default, to the end. */
  length?: number | undefined;
}

/** Reads ahead as far as `size`, and then on to the true end. */
export async function* piecesOf(
  volume: Volume,
  file: OpenFile,
  size: number,
  stretch: Stretch,
): AsyncGenerator<Buffer> {
  const { offset = 0, length = Infinity } = stretch;
  const end = offset + length;
  const ahead: { wanted: number; answer: Promise<Buffer> }[] = [];
  const ask = (from: number, wanted: number): (typeof ahead)[number] => {
    const answer = file.read(from, wanted);
    answer.catch(ignore);
    return { wanted, answer };
  };
  let [position, asked, piece] = [offset, offset, volume.piece];
  try {
    while (position < end) {
      while (asked < end && (ahead.length === 0 || (asked < size && ahead.length < volume.depth))) {
        // One byte more than is left shows, with no further read, that the file ends where it said.
        const wanted = Math.min(piece, end - asked, asked < size ? size - asked + 1 : BEYOND);
        ahead.push(ask(asked, wanted));
        asked += wanted;
      }
      const next = ahead.shift();
      const bytes = await next?.answer;
      if (!next || !bytes?.length) return;
      position += bytes.length;
      yield bytes;
      if (bytes.length === next.wanted) continue;
      if (position === size) return;
      // A short read. Its length is most likely the server's limit.
      ahead.unshift(ask(position, next.wanted - bytes.length));
      if (next.wanted === piece) piece = Math.min(piece, Math.max(bytes.length, 512));
    }
  } finally {
    await Promise.allSettled(ahead.map(({ answer }) => answer));
  }
}

function mustBeFile(stat: Stat | null): asserts stat is Stat {
  if (stat?.kind !== 'file') throw new Failure(!stat ? 'ENOENT' : stat.kind === 'directory' ? 'EISDIR' : 'SPECIAL');
}

/** Only a regular file is opened, since opening a FIFO would hang an SFTP server. */
export async function* readFile(
  volume: Volume,
  real: string,
  stat: Stat | null,
  stretch: Stretch,
): AsyncGenerator<Buffer> {
  mustBeFile(stat);
  const file = await volume.open(real, 'read');
  try {
    yield* piecesOf(volume, file, stat.size, stretch);
  } finally {
    await file.close().catch(ignore);
  }
}
