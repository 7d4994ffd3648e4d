import { backoff } from '../duration.ts';
import { hasCode, PtylineError } from '../errors.ts';
import { COPY_ADVICE } from '../files.ts';
import { formatBytes } from '../words.ts';
import { lengthOf } from './parcels.ts';
import { listAll } from './sender.ts';
import { inSteps, isCut, TRANSFER, type TransferFailure, type TransferSink, type TransferSource } from './steps.ts';
import { Tally, type Copied, type TransferProgress } from './tally.ts';

/** A step's bytes, at first and at least. They double or halve to keep its way, in milliseconds, within `PACE`. */
const BUDGET = { first: 128 * 1024, least: 16 * 1024 };
const PACE = { quick: 1000, slow: 4000 };

/** The `handle` of a `too_large` that came from a proxy. */
export const BODY_LIMIT = 'body limit';

export interface CopyOptions {
  openSource(): Promise<TransferSource>;
  /** `again`: an earlier try has sent something. */
  openSink(terms: { recursive: boolean; again: boolean }): Promise<TransferSink>;
  progress?: ((progress: TransferProgress) => void) | undefined;
  /** Cancels it, and removes the half of a file. With the reason `pause`, that stays for the next try. */
  signal?: AbortSignal | undefined;
}

/** Copies a file or a tree, through cut links. It throws if the root fails, and lists any other failure. */
export async function copy(options: CopyOptions): Promise<Copied> {
  const { signal } = options;
  const copying = new Copying(options);
  for (let tries = 0, since = 0, furthest = -1; ; tries++) {
    try {
      signal?.throwIfAborted();
      return await copying.attempt();
    } catch (error) {
      if (signal?.aborted) throw new PtylineError('conflict', 'The transfer was cancelled.');
      if (hasCode(error, 'too_large') && error.handle === BODY_LIMIT && copying.narrow()) continue;
      if (!copying.begun || !isCut(error)) throw error;
      if (copying.tally.sent > furthest) [tries, since, furthest] = [0, performance.now(), copying.tally.sent];
      if (performance.now() - since > TRANSFER.patience)
        throw new PtylineError(error.code, `${error.message} ${COPY_ADVICE.repeat}.`);
      options.progress?.({ ...copying.tally.progress, waiting: error.message });
      await pause(backoff(tries, Math.random()), signal);
    }
  }
}

class Copying {
  readonly tally = new Tally();
  /** Both ends have been open, so a failure to reach one may pass. */
  begun = false;
  readonly #options: CopyOptions;
  #again = false;
  /** The root itself has failed, so what arrived of it is of no use. */
  #spoilt = false;
  #most: number = TRANSFER.piece - 1024;

  constructor(options: CopyOptions) {
    this.#options = options;
  }

  /** Makes steps smaller, unless they are as small as they get. */
  narrow(): boolean {
    return (this.#most = Math.floor(this.#most / 2)) >= BUDGET.least;
  }

  async attempt(): Promise<Copied> {
    const { signal } = this.#options;
    const ends: (TransferSource | TransferSink)[] = [];
    let ending: Promise<unknown> | undefined;
    const end = (): Promise<unknown> => {
      const how = this.#spoilt || (signal?.aborted && signal.reason !== 'pause') ? 'cancel' : 'pause';
      return (ending = Promise.allSettled([ending, ...ends.splice(0).map((each) => each.end({ how }))]));
    };
    const abort = (): void => void end();
    signal?.addEventListener('abort', abort);
    try {
      const source = await this.#options.openSource();
      ends.push(source);
      signal?.throwIfAborted();
      const entries = await listAll(source);
      const recursive = entries[0]?.kind === 'directory';
      const sink = await this.#options.openSink({ recursive, again: this.#again });
      ends.push(sink);
      signal?.throwIfAborted();
      this.begun = true;
      for (const offered of inSteps(this.tally.begin(entries), this.#most)) {
        const { wants, failures } = await sink.offer({ entries: offered });
        this.#failed(failures);
        this.#again = true;
        this.tally.wanted(wants);
        if (wants.length > 0) await source.want({ wants });
      }
      await this.#pump(source, sink);
      await sink.end({ how: 'done' });
      await source.end({ how: 'done' }).catch(() => undefined);
      ends.length = 0;
      return this.tally.result(sink.path);
    } finally {
      signal?.removeEventListener('abort', abort);
      await end();
    }
  }

  async #pump(source: TransferSource, sink: TransferSink): Promise<void> {
    const { tally } = this;
    const reads: { at: number; asked: number; batch: ReturnType<TransferSource['read']> }[] = [];
    const writes: Promise<void>[] = [];
    let [budget, unasked] = [Math.min(BUDGET.first, this.#most), tally.progress.totalBytes - tally.progress.bytes];
    let skip: string | undefined;
    this.#options.progress?.(tally.progress);
    for (let more = true; more;) {
      for (; reads.length === 0 || (reads.length < TRANSFER.window && unasked > 0); unasked -= budget)
        reads.push({ at: performance.now(), asked: budget, batch: handled(source.read({ budget, skip })) });
      const [{ at, asked, batch: reading }] = reads.splice(0, 1) as [(typeof reads)[number]];
      const batch = await reading;
      this.#options.signal?.throwIfAborted();
      more = batch.more;
      unasked += asked - lengthOf(batch.bytes);
      this.#failed(batch.parts.flatMap(({ path, error }) => (error ? [{ path, error }] : [])));
      if (writes.length === TRANSFER.window) await writes.shift();
      // The receiver needs no words, and they could make the step too large.
      const parts = batch.parts.map((part) => (part.error ? { ...part, error: { ...part.error, message: '' } } : part));
      const writing = sink.write({ parts, bytes: batch.bytes }).then(({ written, failures }) => {
        tally.arrived(parts, written);
        this.#failed(failures);
        skip = failures.find(({ path }) => path === parts.at(-1)?.path)?.path ?? skip;
        const took = performance.now() - at;
        if (took < PACE.quick) budget = Math.min(this.#most, budget * 2);
        if (took > PACE.slow) budget = Math.max(BUDGET.least, budget >> 1);
        this.#options.progress?.(tally.progress);
      });
      writes.push(handled(writing));
    }
    await Promise.all([...writes, ...reads.map(({ batch }) => batch)]);
  }

  #failed(failures: TransferFailure[]): void {
    const root = failures.find(({ path }) => path === '');
    this.#spoilt ||= root !== undefined;
    if (root) throw PtylineError.from(root.error);
    this.tally.failed(failures);
  }
}

/** For a promise that is awaited later, or never if another fails first. */
function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined);
  return promise;
}

function pause(time: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => (clearTimeout(timer), signal?.removeEventListener('abort', wake), resolve());
    const timer = setTimeout(wake, time);
    signal?.addEventListener('abort', wake);
  });
}

export function describeTransfer({ bytes, totalBytes, files, totalFiles, waiting }: TransferProgress): string {
  const share = totalBytes > 0 ? Math.min(100, Math.floor((100 * bytes) / totalBytes)) : 100;
  const count = totalFiles > 1 ? `, ${files} of ${totalFiles} files` : '';
  return `${share}%, ${formatBytes(bytes)} of ${formatBytes(totalBytes)}${count}${waiting ? `. Trying again: ${waiting}` : ''}`;
}
