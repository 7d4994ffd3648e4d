import { Worker } from 'node:worker_threads';
import { PtylineError, toPtylineError } from '@ptyline/protocol';
import type { Enrolment } from '@ptyline/system';
import type { Job, Outcome, Progress } from './job.ts';

/** The worker, its recorders and its connection end after this long with nothing to upload. */
const IDLE = 60_000;
/** What it makes lives briefly, and a large nursery would only add to the host's memory. */
const resourceLimits = { maxYoungGenerationSizeMb: 8 };

/** Runs jobs in a worker that is there only while it is needed. A session has one job at a time. */
export class UploadThread {
  readonly #enrolment: Enrolment;
  readonly #waiting = new Map<string, (outcome: Outcome) => void>();
  #worker: Worker | null = null;
  #idle: NodeJS.Timeout | undefined;

  constructor(enrolment: Enrolment) {
    this.#enrolment = enrolment;
  }

  async run(job: Job): Promise<Progress> {
    clearTimeout(this.#idle);
    (this.#worker ??= this.#start()).postMessage(job);
    const outcome = await new Promise<Outcome>((resolve) => this.#waiting.set(job.id, resolve));
    this.#waiting.delete(job.id);
    clearTimeout(this.#idle);
    if (this.#waiting.size === 0) this.#idle = setTimeout(() => this.close(), IDLE).unref();
    if ('error' in outcome) throw PtylineError.from(outcome.error);
    return outcome;
  }

  close(why = new PtylineError('disconnected', 'The upload was stopped.')): void {
    void this.#worker?.removeAllListeners('message').terminate();
    this.#worker = null;
    for (const [id, resolve] of this.#waiting) resolve({ id, error: why.toJSON() });
  }

  #start(): Worker {
    const { url, token } = this.#enrolment;
    const worker = new Worker(new URL('upload.js', import.meta.url), { workerData: { url, token }, resourceLimits });
    worker.on('message', (outcome: Outcome) => this.#waiting.get(outcome.id)?.(outcome));
    worker.on('error', (error) => this.#worker === worker && this.close(toPtylineError(error)));
    worker.unref();
    return worker;
  }
}
