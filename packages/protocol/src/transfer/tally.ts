import { PtylineError } from '../errors.ts';
import { showPath } from '../file-names.ts';
import type { Step, TransferEntry, TransferFailure, TransferPart, TransferWant } from './steps.ts';

export interface TransferProgress {
  /** What the receiver has, resumed bytes included. */
  bytes: number;
  totalBytes: number;
  files: number;
  totalFiles: number;
  /** Why it has stopped, while it tries to go on. */
  waiting?: string;
}

export interface Copied {
  /** Where it is now. Absolute. */
  path: string;
  /** The files that arrived, their size, and how much of that had to be sent. */
  files: number;
  bytes: number;
  sent: number;
  /** Of a single file. */
  sha256: string | null;
  failures: TransferFailure[];
}

/** What has become of each file, over all the tries of one copy. */
export class Tally {
  sent = 0;
  readonly #done = new Map<string, { size: number; sha256: string }>();
  readonly #failures = new Map<string, TransferFailure>();
  /** The files that this try has yet to finish. */
  readonly #open = new Map<string, { size: number; at: number }>();
  #progress = { bytes: 0, totalBytes: 0 };

  get progress(): TransferProgress {
    return { ...this.#progress, files: this.#done.size, totalFiles: this.#done.size + this.#open.size };
  }

  /** Starts a try, and gives what is left to offer. */
  begin(entries: TransferEntry[]): TransferEntry[] {
    const left = entries.filter(({ path }) => !this.#done.has(path));
    this.#open.clear();
    this.#failures.clear();
    this.#progress = { bytes: this.#doneBytes, totalBytes: this.#doneBytes };
    for (const entry of left) {
      if (entry.kind === 'skipped') this.failed([{ path: entry.path, error: entry.error }]);
      if (entry.kind !== 'file') continue;
      this.#open.set(entry.path, { size: entry.size, at: 0 });
      this.#progress.totalBytes += entry.size;
    }
    return left.filter(({ kind }) => kind !== 'skipped');
  }

  wanted(wants: TransferWant[]): void {
    for (const { path, has } of wants) if (has) this.#reach(path, has.length);
  }

  arrived(parts: TransferPart[], written: Step<'write', 'output'>['written']): void {
    for (const { path, offset, length } of parts) {
      this.sent += length;
      this.#reach(path, offset + length);
    }
    for (const { path, size, sha256 } of written) if (this.#open.delete(path)) this.#done.set(path, { size, sha256 });
  }

  failed(failures: TransferFailure[]): void {
    for (const failure of failures) {
      if (!this.#failures.has(failure.path)) this.#failures.set(failure.path, failure);
      this.#reach(failure.path, 0);
      this.#progress.totalBytes -= this.#open.get(failure.path)?.size ?? 0;
      this.#open.delete(failure.path);
    }
  }

  result(path: string): Copied {
    const [missing] = this.#open.keys();
    if (missing !== undefined)
      throw new PtylineError('conflict', `The transfer ended without ${showPath(missing || path)}. Try again.`);
    const [sha256, failures] = [this.#done.get('')?.sha256 ?? null, [...this.#failures.values()]];
    return { path, files: this.#done.size, bytes: this.#doneBytes, sent: this.sent, sha256, failures };
  }

  get #doneBytes(): number {
    return [...this.#done.values()].reduce((sum, { size }) => sum + size, 0);
  }

  #reach(path: string, at: number): void {
    const file = this.#open.get(path);
    if (!file) return;
    this.#progress.bytes += Math.min(at, file.size) - file.at;
    file.at = Math.min(at, file.size);
  }
}
