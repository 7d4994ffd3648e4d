import { PassThrough } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Client } from '@ptyline/client';
import { PtylineError, toPtylineError, UNSEEN_STDIN, type Run } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';

/** Bytes to a call: few enough that a slow link's heartbeats get through between them. */
const PIECE = 256 * 1024;
/** Milliseconds between the calls that tell the host that more is to come. It waits for 60 s. */
const STILL_HERE = 10_000;

/** Streams this process's stdin to a run over SSH. */
export class Stdin {
  readonly #ahead = process.stdin.pipe(new PassThrough({ highWaterMark: PIECE }));
  readonly #invocation: Invocation;
  readonly #client: Client;
  #run: Run | undefined;
  #sending: Promise<void> | undefined;
  #state: 'silent' | 'begun' | 'over' = 'silent';
  #leaving = false;
  #closed = false;
  /** Why it cannot all be sent. */
  failure: PtylineError | undefined;

  constructor(invocation: Invocation, client: Client) {
    this.#invocation = invocation;
    this.#client = client;
    process.stdin.on('error', (error) => (this.failure = toPtylineError(error)));
  }

  /** The command may have a part of it, and not the whole. */
  get midway(): boolean {
    return this.#state === 'begun';
  }

  sendTo(run: Run): void {
    this.#run = run;
    this.#sending = this.#send(run).catch((error: unknown) => void (this.failure = toPtylineError(error)));
  }

  /** Takes the run as it was when the wait for it ended, and gives it as it is left. */
  async finish<R extends Run>(run: R): Promise<R> {
    if (run.status !== 'running' && run.status !== 'awaiting_approval') return run;
    this.#leaving = true;
    // Stdin that has ended here is still sent, as far as the command makes room for it.
    if (this.#ahead.writableEnded) await this.#sending;
    const { failure } = this;
    const cancelled = await this.abandon().catch((error: unknown) => Promise.reject(failure ?? toPtylineError(error)));
    if (failure)
      throw new PtylineError(failure.code, `${cancelled ? 'The run was cancelled. ' : ''}${failure.message}`);
    if (this.#state === 'silent' && run.status === 'running' && !run.approvalId)
      this.#invocation.note(
        'ptyline: Nothing came on stdin, which is left open. A command that reads it waits until it is cancelled.',
      );
    if (!cancelled) return run;
    return {
      ...run,
      status: 'cancelled',
      reason: 'The time-out passed before all of stdin was sent. --timeout waits longer.',
    };
  }

  /** Stops reading, and cancels a command that has only a part. True if it did. */
  async abandon(): Promise<boolean> {
    const cut = this.midway || this.failure !== undefined;
    this.close();
    if (!cut || !this.#run) return false;
    return (await this.#client.call('run.cancel', { run: this.#run.runId })).status === 'cancelled';
  }

  close(): void {
    this.#closed = true;
    process.stdin.destroy();
    this.#ahead.destroy();
  }

  async #send({ runId: run, status }: Run): Promise<void> {
    const pieces: AsyncIterator<Buffer, undefined> = this.#ahead[Symbol.asyncIterator]();
    for (let [offset, next] = [0, pieces.next()]; ;) {
      const read = await within(STILL_HERE, next);
      // Ctrl-C also ends what writes to the pipe, and must be heard before that is taken for the end.
      if (read?.done) await setImmediate().then(() => setImmediate());
      if (this.#closed) return;
      if (read?.value) this.#state = 'begun';
      if (status === 'awaiting_approval' && this.midway) throw new PtylineError('forbidden', UNSEEN_STDIN);
      if (status === 'awaiting_approval' && read?.done) return;
      if (!read && !this.midway) continue;
      const end = read?.done === true;
      let rest = read?.value ?? Buffer.alloc(0);
      do {
        const data = rest.toString('base64', 0, PIECE);
        const { taken, closed } = await this.#client.insist('ssh.input', { run, offset, data, end });
        if (closed || end) return void (this.#state = 'over');
        // A repeat under one idempotency key may find more there than it has sent.
        const sent = Math.min(taken - offset, rest.length);
        if (sent === 0 && data && this.#leaving) return;
        [offset, rest] = [offset + sent, rest.subarray(sent)];
      } while (rest.length > 0);
      if (read) next = pieces.next();
    }
  }
}

async function within<T>(ms: number, coming: Promise<T>): Promise<T | undefined> {
  const timer = new AbortController();
  return Promise.race([coming, setTimeout(ms, undefined, { signal: timer.signal })]).finally(() => timer.abort());
}
