import fs from 'node:fs';
import { promisify } from 'node:util';
import { pathFromBytes, pathToBytes, type FileKind } from '@ptyline/protocol';
import { failedWith, ignore } from './failures.ts';
import { hasRawBytes } from './spelling.ts';
import { kindOf, type Attributes, type Listed, type OpenFile, type Stat, type Volume } from './volume.ts';

const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = fs.constants;
/** Whatever has taken a file's place since it was looked at, opening it neither follows nor waits. */
const CAREFUL = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
const BATCH = 256;

// Bare descriptors cost far less for each small file than FileHandle does.
const [open, close, read, write] = [promisify(fs.open), promisify(fs.close), promisify(fs.read), promisify(fs.write)];
const [fstat, fsync, fchmod] = [promisify(fs.fstat), promisify(fs.fsync), promisify(fs.fchmod)];
const [fchown, futimes] = [promisify(fs.fchown), promisify(fs.futimes)];

const raw = (path: string): Buffer | string => (hasRawBytes(path) ? Buffer.from(pathToBytes(path)) : path);

function statOf({ mode, size, mtimeMs, uid, gid, dev, ino }: fs.BigIntStats): Stat {
  return {
    kind: kindOf(Number(mode)),
    size: Math.min(Number(size), Number.MAX_SAFE_INTEGER),
    mode: Number(mode) & 0o7777,
    modified: Number(mtimeMs),
    owner: { uid: Number(uid), gid: Number(gid) },
    id: `${dev}:${ino}`,
  };
}

/** A little more, since seconds as a float can fall just short of their millisecond. Node takes a negative number for now. */
const timeOf = (modified: number): number | Date => (modified < 0 ? new Date(modified) : (modified + 0.0015) / 1000);

function fileOf(fd: number): OpenFile {
  return {
    async read(position, length) {
      const { buffer, bytesRead } = await read(fd, Buffer.allocUnsafe(length), 0, length, position);
      return buffer.subarray(0, bytesRead);
    },
    async write(position, bytes) {
      for (let done = 0; done < bytes.length;)
        done += (await write(fd, bytes, done, bytes.length - done, position + done)).bytesWritten;
    },
    stat: async () => statOf(await fstat(fd, { bigint: true })),
    async set({ mode, modified }) {
      if (modified !== undefined) await futimes(fd, new Date(), timeOf(modified));
      if (mode !== undefined) await fchmod(fd, mode);
    },
    chown: ({ uid, gid }) => fchown(fd, uid, gid),
    sync: () => fsync(fd),
    close: () => close(fd),
  };
}

/** This machine's files. Every call runs on Node's thread pool. */
export class LocalVolume implements Volume {
  readonly piece = 512 * 1024;
  readonly depth = 2;

  async lstat(path: string): Promise<Stat> {
    return statOf(await fs.promises.lstat(raw(path), { bigint: true }));
  }

  async readlink(path: string): Promise<string> {
    return pathFromBytes(await fs.promises.readlink(raw(path), 'buffer'));
  }

  async *entries(path: string): AsyncGenerator<Listed[]> {
    // Node's types leave out that a directory gives names as bytes.
    const options = { encoding: 'buffer' as BufferEncoding, bufferSize: BATCH };
    let batch: Listed[] = [];
    for await (const { name } of await fs.promises.opendir(raw(path), options)) {
      if (batch.push({ name: pathFromBytes(name as unknown as Buffer), stat: null }) < BATCH) continue;
      yield batch;
      batch = [];
    }
    yield batch;
  }

  async open(path: string, purpose: 'read' | 'update'): Promise<OpenFile> {
    return fileOf(await open(raw(path), (purpose === 'read' ? O_RDONLY : O_RDWR) | CAREFUL));
  }

  async create(path: string, mode: number): Promise<OpenFile> {
    return fileOf(await open(raw(path), O_RDWR | O_CREAT | O_EXCL, mode));
  }

  async mkdir(path: string, mode: number): Promise<void> {
    await fs.promises.mkdir(raw(path), mode);
  }

  symlink(target: string, path: string): Promise<void> {
    return fs.promises.symlink(raw(target), raw(path));
  }

  async set(path: string, { mode, modified }: Attributes): Promise<void> {
    if (modified !== undefined) await fs.promises.lutimes(raw(path), new Date(), timeOf(modified));
    if (mode !== undefined) await fs.promises.chmod(raw(path), mode);
  }

  /** Node has no RENAME_NOREPLACE. A hard link takes a free name at once; where there can be none, an empty stand-in does. */
  async rename(from: string, to: string, kind: FileKind): Promise<void> {
    if (kind === 'file' && (await this.#linked(from, to)))
      return this.unlink(from).catch(async (error: unknown) => {
        await this.unlink(to).catch(ignore);
        throw error;
      });
    if (kind === 'directory') await this.mkdir(to, 0o700);
    else await (await this.create(to, 0o600)).close();
    await this.replace(from, to).catch(async (error: unknown) => {
      await (kind === 'directory' ? this.rmdir(to) : this.unlink(to)).catch(ignore);
      throw error;
    });
  }

  replace(from: string, to: string): Promise<void> {
    return fs.promises.rename(raw(from), raw(to));
  }

  unlink(path: string): Promise<void> {
    return fs.promises.unlink(raw(path));
  }

  rmdir(path: string): Promise<void> {
    return fs.promises.rmdir(raw(path));
  }

  async #linked(from: string, to: string): Promise<boolean> {
    try {
      await fs.promises.link(raw(from), raw(to));
      return true;
    } catch (error) {
      if (failedWith(error, 'EPERM', 'ENOTSUP', 'ENOSYS', 'EMLINK')) return false;
      throw error;
    }
  }
}
