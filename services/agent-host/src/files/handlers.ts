import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { PartlyRemoved } from '@ptyline/files';
import { bytesOfData, type FILE_CALLS, type LinkHandlers } from '@ptyline/protocol';
import type { Files } from './files.ts';

const hashOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex');
const continues = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80;

/** Where the whole characters of a piece of text lie; null if it is not text. `bytes` has what follows `length` too. */
function textIn(bytes: Buffer, length: number, fromEnd: boolean): [start: number, end: number] | null {
  let [start, end] = [0, length];
  while (fromEnd && start < 3 && continues(bytes[start])) start++;
  while (end > length - 3 && continues(bytes[end])) end--;
  const text = bytes.subarray(start, end);
  return (end > start || length === 0) && isUtf8(text) && !text.includes(0) ? [start, end] : null;
}

export function fileHandlers(files: Files): LinkHandlers<typeof FILE_CALLS> {
  return {
    async 'file.stat'(input) {
      const disk = await files.diskOf(input);
      // This opens and closes it, and reads nothing.
      if (input.readable) await buffer(disk.read(input.path, { length: 0 }));
      return disk.describe(input.path, input);
    },
    async 'file.list'(input) {
      const disk = await files.diskOf(input);
      const itself = input.orItself ? await disk.describe(input.path) : null;
      if (!itself || (itself.link ?? itself).kind === 'directory')
        return { ...(await disk.list(input.path, input)), home: disk.home };
      return { path: itself.path, home: disk.home, entries: [itself], total: 1, next: null };
    },
    async 'file.read'(input) {
      const disk = await files.diskOf(input);
      const { path, size } = await disk.stat(input.path, { follow: true });
      const offset = input.offset < 0 ? Math.max(0, size + input.offset) : input.offset;
      const pieces: Buffer[] = [];
      // One byte more tells whether there is more, which the size of a file in /proc does not.
      for await (const piece of disk.read(path, { offset, length: input.length + 1 })) pieces.push(piece);
      const read = Buffer.concat(pieces);
      const length = Math.min(read.length, input.length);
      const text = input.encoding === 'utf8' ? textIn(read, length, input.offset < 0 && offset > 0) : null;
      const [start, end] = text ?? [0, length];
      const [bytes, encoding] = [read.subarray(start, end), text ? 'utf8' : 'base64'] as const;
      const piece = { data: bytes.toString(encoding), encoding, length: bytes.length, sha256: hashOf(bytes) };
      return { path, size, offset: offset + start, ...piece, next: end < read.length ? offset + end : null };
    },
    async 'file.write'(input) {
      const bytes = bytesOfData(input);
      const disk = await files.diskOf(input);
      if (input.parents) await disk.mkdir(posix.dirname(disk.absolute(input.path)), { parents: true });
      const staged = await disk.stage(input.path, { force: input.force });
      await staged.write(bytes);
      await staged.commit({ mode: input.mode === undefined ? undefined : parseInt(input.mode, 8) });
      return { path: staged.path, size: bytes.length, sha256: hashOf(bytes) };
    },
    'file.mkdir': async (input) => (await files.diskOf(input)).mkdir(input.path, input),
    async 'file.remove'(input, { signal }) {
      return (await files.diskOf(input)).remove(input.path, { ...input, signal }).catch((error: unknown) => {
        if (!(error instanceof PartlyRemoved)) throw error;
        return { path: error.path, removed: error.removed, stopped: error.toJSON() };
      });
    },
    'file.move': async (input, { signal }) =>
      (await files.diskOf(input)).move(input.path, input.to, { ...input, signal }),
  };
}
