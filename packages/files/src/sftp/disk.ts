import { Disk, type DiskOptions } from '../disk.ts';
import { attempt, unless } from '../failures.ts';
import { SftpChannel, type SftpPipe } from './channel.ts';
import { ANSWER, ASK } from './packets.ts';
import { onlyName, SftpVolume } from './volume.ts';

/** Bytes in one read or write: what every server must take, and the most that is worth asking for. */
const PIECE = { safe: 32 * 1024, most: 255 * 1024 };

/** The files of an SFTP server. Once its link has dropped, every call fails with the cause. */
export class SftpDisk extends Disk {
  readonly #channel: SftpChannel;

  private constructor(channel: SftpChannel, piece: number, options: DiskOptions) {
    super(new SftpVolume(channel, piece), options);
    this.#channel = channel;
  }

  static async open(pipe: SftpPipe, options: Pick<DiskOptions, 'offLimits'> = {}): Promise<SftpDisk> {
    const channel = await SftpChannel.open(pipe);
    try {
      const [piece, home] = await attempt('open the home directory on', pipe.name, () =>
        Promise.all([pieceOf(channel), channel.ask(ASK.realpath, ['.'], ANSWER.name).then(onlyName)]),
      );
      return new SftpDisk(channel, piece, { ...options, home: home.startsWith('/') ? home : '/' });
    } catch (error) {
      channel.close();
      throw error;
    }
  }

  get closed(): boolean {
    return this.#channel.failure !== null;
  }

  /** Milliseconds since it last had anything to do. */
  get idleFor(): number {
    return this.#channel.idleFor;
  }

  close(): void {
    this.#channel.close();
  }
}

async function pieceOf(channel: SftpChannel): Promise<number> {
  if (!channel.extensions.has('limits@openssh.com')) return PIECE.safe;
  const fields = await channel
    .ask(ASK.extended, ['limits@openssh.com'], ANSWER.extended)
    .catch(unless('EACCES', 'ENOTSUP', 'FAILURE'));
  if (!fields) return PIECE.safe;
  const [, read, write] = [fields.long(), fields.long(), fields.long()];
  // 0 means that it knows of no limit.
  return Math.min(PIECE.most, Number(read) || PIECE.safe, Number(write) || PIECE.safe);
}
