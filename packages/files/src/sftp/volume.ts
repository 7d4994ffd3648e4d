import { FILES, pathToBytes, type FileKind } from '@ptyline/protocol';
import { failedWith, Failure, ignore, unless } from '../failures.ts';
import { partialOf } from '../naming.ts';
import type { Attributes, Listed, OpenFile, Stat, Volume } from '../volume.ts';
import { causeOf, type Act } from './causes.ts';
import type { SftpChannel } from './channel.ts';
import { ANSWER, ASK, attributeFields, garbled, ownerFields, type Field, type Fields } from './packets.ts';

const OPEN = { read: 1, update: 1 | 2, create: 1 | 2 | 8 | 32 };
/** Bytes under way for one file: twice the window of an ssh channel. */
const WINDOW = 4 * 1024 * 1024;

export class SftpVolume implements Volume {
  readonly piece: number;
  readonly depth: number;
  readonly #channel: SftpChannel;
  #targetFirst: boolean | undefined;

  constructor(channel: SftpChannel, piece: number) {
    [this.#channel, this.piece, this.depth] = [channel, piece, Math.min(64, Math.ceil(WINDOW / piece))];
  }

  async lstat(path: string): Promise<Stat> {
    try {
      return (await this.#channel.ask(ASK.lstat, [path], ANSWER.attrs)).stat();
    } catch (error) {
      const long = failedWith(error, 'EINVAL') && path.split('/').some((name) => pathToBytes(name).length > FILES.name);
      throw long ? new Failure('ENAMETOOLONG') : error;
    }
  }

  async readlink(path: string): Promise<string> {
    return onlyName(await this.#channel.ask(ASK.readlink, [path], ANSWER.name));
  }

  async *entries(path: string): AsyncGenerator<Listed[]> {
    const handle = (await this.#channel.ask(ASK.opendir, [path], ANSWER.handle)).bytes();
    const next = (): Promise<Fields | null> =>
      this.#channel.ask(ASK.readdir, [handle], ANSWER.name).catch(unless('EOF'));
    try {
      // Each answer has about 100 names, so a large directory is asked for many at a time.
      for (let asked = 2, ended = false; !ended; asked = Math.min(16, 2 * asked)) {
        const answers = await Promise.all(Array.from({ length: asked }, next));
        const batch = answers.flatMap((fields) => (fields ? namesIn(fields) : []));
        ended = answers.includes(null);
        if (!ended && batch.length === 0) throw garbled();
        yield batch;
      }
    } finally {
      await this.#channel.ask(ASK.close, [handle]).catch(ignore);
    }
  }

  async open(path: string, purpose: 'read' | 'update'): Promise<OpenFile> {
    return this.#file(path, await this.#channel.ask(ASK.open, [path, OPEN[purpose], 0], ANSWER.handle));
  }

  async create(path: string, mode: number): Promise<OpenFile> {
    const fields = [path, OPEN.create, ...attributeFields({ mode })];
    return this.#file(path, await this.#explained({ path, makes: true }, ASK.open, fields, ANSWER.handle));
  }

  mkdir(path: string, mode: number): Promise<void> {
    return this.#change({ path, makes: true }, ASK.mkdir, [path, ...attributeFields({ mode })]);
  }

  async symlink(target: string, path: string): Promise<void> {
    this.#targetFirst ??= await this.#takesTargetFirst(path);
    await this.#change({ path, makes: true }, ASK.symlink, this.#targetFirst ? [target, path] : [path, target]);
  }

  set(path: string, attributes: Attributes): Promise<void> {
    return this.#change({ path }, ASK.setstat, [path, ...attributeFields(attributes)]);
  }

  /** RENAME must not overwrite. Some servers' does, and OpenSSH's overwrites a dangling symlink with a directory. */
  async rename(from: string, to: string, kind: FileKind): Promise<void> {
    const act = { path: to, from, makes: true };
    if (kind === 'file' && (await this.#linked(act)))
      return this.unlink(from).catch(async (error: unknown) => {
        await this.unlink(to).catch(ignore);
        throw error;
      });
    if (await this.lstat(to).catch(unless('ENOENT'))) throw new Failure('EEXIST');
    await this.#change(act, ASK.rename, [from, to]);
  }

  /** Without the extension the old file steps aside, and comes back if the new one cannot take its place. */
  async replace(from: string, to: string): Promise<void> {
    if (this.#channel.extensions.has('posix-rename@openssh.com'))
      return this.#change({ path: to, from }, ASK.extended, ['posix-rename@openssh.com', from, to]);
    const aside = partialOf(to);
    await this.#change({ path: aside }, ASK.rename, [to, aside]);
    await this.#change({ path: to, from }, ASK.rename, [from, to]).catch(async (error: unknown) => {
      await this.#channel.ask(ASK.rename, [aside, to]).catch(ignore);
      throw error;
    });
    await this.unlink(aside);
  }

  unlink(path: string): Promise<void> {
    return this.#change({ path, frees: true }, ASK.remove, [path]);
  }

  rmdir(path: string): Promise<void> {
    return this.#change({ path, frees: true }, ASK.rmdir, [path]);
  }

  async #linked(act: Act & { from: string }): Promise<boolean> {
    if (!this.#channel.extensions.has('hardlink@openssh.com')) return false;
    const linked = this.#change(act, ASK.extended, ['hardlink@openssh.com', act.from, act.path]);
    return (await linked.catch(unless('EACCES', 'ENOTSUP', 'ENOSPC', 'FAILURE'))) !== null;
  }

  /**
   * OpenSSH reverses the draft's arguments, and only some servers copy it. A wrong guess would make a link at the path
   * that its text names, so this tries it with two hidden names.
   */
  async #takesTargetFirst(beside: string): Promise<boolean> {
    const [first, second] = [partialOf(beside), partialOf(beside)];
    await this.#change({ path: second }, ASK.symlink, [first, second]);
    const targetFirst = (await this.lstat(second).catch(unless('ENOENT'))) !== null;
    await this.unlink(targetFirst ? second : first);
    return targetFirst;
  }

  #file(path: string, opened: Fields): OpenFile {
    const [channel, handle] = [this.#channel, opened.bytes()];
    return {
      async read(position, length) {
        const fields = await channel
          .ask(ASK.read, [handle, BigInt(position), length], ANSWER.data)
          .catch(unless('EOF'));
        const bytes = fields?.bytes() ?? Buffer.alloc(0);
        if (bytes.length > length) throw garbled();
        return bytes;
      },
      write: (position, bytes) => this.#change({ path }, ASK.write, [handle, BigInt(position), bytes]),
      stat: async () => (await channel.ask(ASK.fstat, [handle], ANSWER.attrs)).stat(),
      set: (attributes) => this.#change({ path }, ASK.fsetstat, [handle, ...attributeFields(attributes)]),
      chown: (owner) => this.#change({ path }, ASK.fsetstat, [handle, ...ownerFields(owner)]),
      sync: async () => {
        if (channel.extensions.has('fsync@openssh.com'))
          await this.#change({ path }, ASK.extended, ['fsync@openssh.com', handle]);
      },
      close: () => this.#change({ path }, ASK.close, [handle]),
    };
  }

  async #change(act: Act, type: number, fields: Field[]): Promise<void> {
    await this.#explained(act, type, fields, ANSWER.status);
  }

  #explained(act: Act, type: number, fields: Field[], expected: number): Promise<Fields> {
    return this.#channel.ask(type, fields, expected).catch(async (error: unknown) => {
      throw await causeOf(this.#channel, error, act);
    });
  }
}

export function onlyName(fields: Fields): string {
  const name = fields.int() === 1 ? fields.text() : '';
  if (name === '' || name.includes('\0') || name.length > FILES.path) throw garbled();
  return name;
}

function namesIn(fields: Fields): Listed[] {
  const listed: Listed[] = [];
  for (let left = fields.int(); left > 0; left--) {
    const [name, , stat] = [fields.text(), fields.bytes(), fields.stat()];
    if (name.length > FILES.path) throw garbled();
    // Some servers list a symlink as what it leads to, and nothing must descend through one.
    if (name !== '.' && name !== '..')
      listed.push({ name, stat: ['directory', 'other'].includes(stat.kind) ? null : stat });
  }
  return listed;
}
