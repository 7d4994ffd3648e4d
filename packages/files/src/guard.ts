import { refusal, type Failure } from './failures.ts';
import { isWithin, locate, type Located } from './locate.ts';
import type { Stat, Volume } from './volume.ts';

/** A host's memory has its token, and a relay's environment its keys. */
const PROCESS_SECRETS = /^\/proc\/\d+\/(task\/\d+\/)?(mem|environ)$/;

export const offLimits = (): Failure =>
  refusal('forbidden', "ptyline's own state directory and keys are off limits to file commands");

/** The paths of a disk that nothing may touch, as they resolve now. */
export class Guard {
  readonly #kept: Located[];

  private constructor(kept: Located[]) {
    this.#kept = kept;
  }

  /** A path that cannot be resolved is refused as it is written. */
  static async of(volume: Volume, paths: string[]): Promise<Guard> {
    const asWritten = (real: string): Located => ({ real, stat: null, missing: [], passed: [] });
    return new Guard(await Promise.all(paths.map((path) => locate(volume, path, true).catch(() => asWritten(path)))));
  }

  /** The inode finds it under another name too, as in a bind mount or a hard link. */
  covers(real: string, id: Stat['id'] = null): boolean {
    if (this.#kept.length > 0 && PROCESS_SECRETS.test(real)) return true;
    return this.#kept.some((kept) => isWithin(real, kept.real) || (id !== null && id === kept.stat?.id));
  }

  check({ real, passed }: Located): void {
    if (this.covers(real) || passed.some((step) => this.covers(step.real, step.id))) throw offLimits();
  }

  /** Refuses to take away a directory or symlink on the way to what is kept. */
  checkRemoval(real: string, id: Stat['id']): void {
    const steps = this.#kept.flatMap(({ stat, passed }) => (stat ? passed : []));
    if (steps.some((step) => step.real === real || (id !== null && step.id === id)))
      throw refusal(
        'forbidden',
        "it holds ptyline's own state directory or keys, which are off limits to file commands",
      );
  }
}
