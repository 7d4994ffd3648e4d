import { lstatSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { LocalDisk, SftpDisk, type Disk } from '@ptyline/files';
import type { SshDial, WirePlace } from '@ptyline/protocol';
import { readOwnRelay, type Environment, type Home } from '@ptyline/system';
import type { Ssh } from '../ssh/ssh.ts';
import { startSftp } from './sftp.ts';

export interface FilesOptions {
  home: Home;
  env: Environment;
  ssh: Ssh;
}

/** The disks that this host reaches: its own, and over SFTP those of profiles. */
export class Files {
  readonly #options: FilesOptions;
  #local: { offLimits: string; disk: Disk } | null = null;
  /** By profile and revision. */
  readonly #remote = new Map<string, Promise<SftpDisk>>();

  constructor(options: FilesOptions) {
    this.#options = options;
  }

  /** Disks are shared, and close by themselves. Ask again for each call or transfer, since a link may have dropped. */
  async diskOf({ ssh }: WirePlace): Promise<Disk> {
    if (ssh) return this.#sftp(ssh);
    const offLimits = this.offLimits();
    if (this.#local?.offLimits !== offLimits.join('\0'))
      this.#local = {
        offLimits: offLimits.join('\0'),
        disk: new LocalDisk({ home: homedir(), offLimits }),
      };
    return this.#local.disk;
  }

  close(): void {
    for (const opening of this.#remote.values())
      opening.then(
        (disk) => disk.close(),
        () => undefined,
      );
  }

  /** The same paths are refused over SFTP, since a profile may lead back to this machine. */
  offLimits(): string[] {
    const { home, env } = this.#options;
    const named = env.PTYLINE_KEYRING && resolve(env.PWD ?? '/', env.PTYLINE_KEYRING);
    // A part of the state may have been moved to another disk, with a symlink left in its place.
    const moved = [home.relay, home.host].filter((path) =>
      lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink(),
    );
    const keyrings = [named, readOwnRelay(home)?.keyring].flatMap((path) => path || []);
    return [...new Set([home.root, '~/.ptyline', ...moved, ...keyrings])];
  }

  async #sftp(dial: SshDial): Promise<SftpDisk> {
    const key = `${dial.id} ${dial.revision}`;
    const earlier = this.#remote.get(key);
    if (!earlier) return this.#open(key, dial);
    const disk = await earlier;
    if (!disk.closed) return disk;
    if (this.#remote.get(key) === earlier) this.#remote.delete(key);
    return this.#sftp(dial);
  }

  #open(key: string, dial: SshDial): Promise<SftpDisk> {
    const { ssh } = this.#options;
    const offLimits = this.offLimits();
    const opening = startSftp(ssh, dial).then((pipe) => SftpDisk.open(pipe, { offLimits }));
    const forget = (): void => void (this.#remote.get(key) === opening && this.#remote.delete(key));
    const closeWhenIdle = (disk: SftpDisk): void => {
      const left = ssh.options.idle * 1000 - disk.idleFor;
      if (left > 0 && !disk.closed) return void setTimeout(closeWhenIdle, left, disk).unref();
      disk.close();
      forget();
    };
    this.#remote.set(key, opening);
    opening.then(closeWhenIdle, forget);
    return opening;
  }
}
