import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import type { SshDial } from '@ptyline/protocol';
import { isListening } from '@ptyline/system';
import type { SshDirectory } from './directory.ts';
import { kill, run, type Command, type Ran } from './program.ts';

/** A master answers from this machine, so only one that is stuck takes this long. */
const PATIENCE = 3000;

const digest = (value: unknown, length: number): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, length);

/** What the names of a profile's files start with. */
export const stemOf = (profile: string): string => digest(profile, 10);

/** The control sockets of shared connections. A master is ssh's own daemon: it outlives the host, and ends when idle. */
export class Masters {
  readonly #directory: SshDirectory;
  readonly #ssh: () => Promise<Omit<Command, 'args'>>;
  readonly #pids = new Map<string, number>();

  constructor(directory: SshDirectory, ssh: () => Promise<Omit<Command, 'args'>>) {
    this.#directory = directory;
    this.#ssh = ssh;
  }

  socketOf(dial: SshDial): string {
    return this.#directory.path(`${stemOf(dial.id)}-${digest({ ...dial, secret: null }, 6)}`);
  }

  /** Asking also starts its idle time again. */
  async isAlive(socket: string): Promise<boolean> {
    if (!existsSync(socket)) return false;
    const { code, stderr } = await this.#tell(socket, 'check');
    const [, pid] = /pid=(\d+)/.exec(stderr) ?? [];
    if (pid) this.#pids.set(socket, Number(pid));
    return code === 0;
  }

  /** With `cut`, what is using them ends too. */
  async drop(profile: string, cut: boolean): Promise<void> {
    for (const name of this.#directory.names().filter((each) => each.startsWith(`${stemOf(profile)}-`))) {
      const socket = this.#directory.path(name);
      await this.#tell(socket, cut ? 'exit' : 'stop');
      rmSync(socket, { force: true });
      this.#pids.delete(socket);
    }
  }

  async #tell(socket: string, what: 'check' | 'stop' | 'exit'): Promise<Ran> {
    const args = ['-F', 'none', '-S', socket, '-O', what, '--', 'master'];
    const ran = await run({ ...(await this.#ssh()), args }, PATIENCE);
    if (!ran.late) return ran;
    // While its socket takes connections the process is there, so the pid is still its own.
    const pid = this.#pids.get(socket);
    if (pid && (await isListening(socket))) kill(pid);
    rmSync(socket, { force: true });
    this.#pids.delete(socket);
    return ran;
  }
}
