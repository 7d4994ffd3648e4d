import {
  hasCode,
  HOST_CALLS,
  hostMoving,
  PtylineError,
  type CallOptions,
  type Frame,
  type Peer,
  type SessionReport,
} from '@ptyline/protocol';
import type { z } from 'zod';
import type { Named } from '../audit/log.ts';
import { Streams } from '../sessions/streams.ts';
import { checkAnswer } from './answers.ts';

type Calls = typeof HOST_CALLS;

export interface LinkedHost extends Named {
  owner: Named;
  /** The owner's private workspace, where sessions that start on the local socket go. */
  home: Named;
}

export type Wire = Pick<Peer, 'open' | 'sendFrame' | 'toRemoteTime' | 'close'>;

export function offline({ name }: Named): PtylineError {
  return new PtylineError(
    'host_offline',
    `The host ${name} is offline. Its programs keep running, and it reconnects by itself.`,
  );
}

/** A call about a channel means nothing on the host's next connection. */
export function isAboutChannel(method: string, input: unknown): boolean {
  const name = method === 'forward' ? (input as { method: string }).method : method;
  return /^(view|stream)\./.test(name) && name !== 'stream.floor';
}

/** The way to a host over one of its connections, which may be to this node or to another. */
export abstract class HostLink {
  readonly host: LinkedHost;
  /** A host's later connection has a higher one, on whichever node. */
  readonly fence: number;
  readonly streams = new Streams(this);
  abstract readonly peer: Wire;
  /** Where another node keeps this host's sessions: has it store a report, and tell every node. */
  abstract readonly entrust: ((report: SessionReport) => Promise<void>) | null;
  /** Set once the host is asked to connect elsewhere. It gives the next link, or nothing if the host stays away. */
  moving: Promise<HostLink | undefined> | null = null;
  successor: HostLink | undefined;
  readonly #channels = new Map<number, { frame: (frame: Frame) => void; ended: (error: PtylineError) => void }>();
  #nextChannel = 1;

  constructor(host: LinkedHost, fence: number) {
    this.host = host;
    this.fence = fence;
  }

  /** What a host reports is stored in the order that it was said. */
  abstract inOrder<T>(work: () => Promise<T>): Promise<T>;

  protected abstract send(method: string, input: unknown, options: CallOptions | undefined): Promise<unknown>;

  async call<M extends keyof Calls>(
    method: M,
    input: z.input<Calls[M]['input']>,
    options?: CallOptions,
  ): Promise<z.output<Calls[M]['output']>> {
    const output = await this.pass(method, input, options);
    return checkAnswer(this.host, HOST_CALLS[method].output, output) as z.output<Calls[M]['output']>;
  }

  /** A call that older hosts lack, and that the caller cannot do without. */
  demand<M extends keyof Calls>(
    method: M,
    input: z.input<Calls[M]['input']>,
    options?: CallOptions,
  ): Promise<z.output<Calls[M]['output']>> {
    return this.call(method, input, options).catch((error: unknown) => {
      throw hasCode(error, 'unknown_method') ? new PtylineError('unsupported_version', error.message) : error;
    });
  }

  /** Leaves it to the caller to check the answer. While the host moves, a call waits for it. */
  async pass(method: string, input: unknown, options?: CallOptions): Promise<unknown> {
    if (!this.moving || isAboutChannel(method, input))
      return this.send(method, input, options).catch((error: unknown) => {
        throw !this.peer.open && isAboutChannel(method, input) ? this.brokenOff() : error;
      });
    const made = performance.now() - (options?.age ?? 0);
    const next = await this.moving;
    if (!next) throw offline(this.host);
    return next.pass(method, input, { ...options, age: performance.now() - made });
  }

  openChannel(frame: (frame: Frame) => void, ended: (error: PtylineError) => void): number {
    this.#channels.set(this.#nextChannel, { frame, ended });
    return this.#nextChannel++;
  }

  closeChannel(channel: number): void {
    this.#channels.delete(channel);
  }

  frame(channel: number, frame: Frame): void {
    this.#channels.get(channel)?.frame(frame);
  }

  endChannel(channel: number, error: PtylineError): void {
    this.#channels.get(channel)?.ended(error);
  }

  /** Why its channels are over, once it has closed. */
  brokenOff(): PtylineError {
    return this.moving ? hostMoving() : offline(this.host);
  }

  protected endChannels(): void {
    for (const { ended } of [...this.#channels.values()]) ended(this.brokenOff());
  }
}
