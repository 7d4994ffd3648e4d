import { Worker } from 'node:worker_threads';
import {
  PtylineError,
  toPtylineError,
  type ErrorBody,
  type LinkHandlers,
  type TRANSFER_CALLS,
  type TransferOrder,
} from '@ptyline/protocol';
import type { Enrolment } from '@ptyline/system';
import type { Files } from '../files/files.ts';
import type { Command } from '../ssh/program.ts';
import type { Ssh } from '../ssh/ssh.ts';

/** The worker ends after this long with no transfer. */
const IDLE = 60_000;
const resourceLimits = { maxYoungGenerationSizeMb: 8 };

/** What the worker is given for each transfer. `sftp` starts a profile's server over its shared connection. */
export type Job = TransferOrder & { offLimits: string[]; sftp: Command | null };
/** It reports once the transfer is open, and again when it is over. */
export type Report = { id: string } & ({ path: string } | { error: ErrorBody });

/** Runs transfers in a worker, so that no keystroke waits behind their hashing and copying. */
export class TransferThread {
  readonly #options: { enrolment: Enrolment; files: Files; ssh: Ssh };
  readonly #running = new Map<string, (report: Report) => void>();
  #worker: Worker | null = null;
  #idle: NodeJS.Timeout | undefined;

  constructor(options: { enrolment: Enrolment; files: Files; ssh: Ssh }) {
    this.#options = options;
  }

  readonly handlers: LinkHandlers<typeof TRANSFER_CALLS> = {
    'transfer.open': async (order) => {
      const { files, ssh } = this.#options;
      const prepared = order.ssh && (await ssh.prepare(order.ssh, { shared: true, options: ['-s'] }));
      const sftp = prepared ? { file: prepared.file, args: prepared.args, env: prepared.env } : null;
      clearTimeout(this.#idle);
      (this.#worker ??= this.#start()).postMessage({ ...order, offLimits: files.offLimits(), sftp } satisfies Job);
      return new Promise((resolve, reject) =>
        this.#running.set(order.id, (report) => {
          if ('path' in report) return resolve({ path: report.path });
          reject(PtylineError.from(report.error));
          prepared?.done();
          this.#running.delete(order.id);
          if (this.#running.size === 0) this.#idle = setTimeout(() => this.close(), IDLE).unref();
        }),
      );
    },
  };

  close(why = new PtylineError('disconnected', 'The host is stopping.')): void {
    void this.#worker?.removeAllListeners('message').terminate();
    this.#worker = null;
    for (const [id, tell] of this.#running) tell({ id, error: why.toJSON() });
    clearTimeout(this.#idle);
  }

  #start(): Worker {
    const { url, token } = this.#options.enrolment;
    const worker = new Worker(new URL('transfer.js', import.meta.url), { workerData: { url, token }, resourceLimits });
    worker.on('message', (report: Report) => this.#running.get(report.id)?.(report));
    worker.on('error', (error) => this.#worker === worker && this.close(toPtylineError(error)));
    worker.unref();
    return worker;
  }
}
