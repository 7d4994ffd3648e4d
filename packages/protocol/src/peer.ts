import { PtylineError, toPtylineError, type ErrorBody } from './errors.ts';
import { decodeFrame, encodeFrame, type Frame } from './frames.ts';
import { LIMITS, PROTOCOL_VERSION } from './limits.ts';
import type { Draft } from './methods/drafts.ts';

/** What a browser's WebSocket and the `ws` package have in common. */
export interface Socket {
  binaryType: string;
  readonly bufferedAmount: number;
  readonly readyState?: number;
  send(data: string | Uint8Array<ArrayBuffer>): void;
  close(): void;
  terminate?(): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(
    type: 'open' | 'close' | 'error',
    listener: (event: { code?: number; message?: string }) => void,
  ): void;
}

/** What a call says while it waits. One with no `message` only shows that the call is still open. */
export interface Progress {
  message?: string | undefined;
  /** For a run: its handle, as soon as it has one. */
  runId?: string | undefined;
  status?: string | undefined;
  /** For `recording.summarise`: the fields of its answer that have changed. */
  draft?: Partial<Draft> | undefined;
  elapsedMs?: number | undefined;
}

/** How a call that waits keeps in touch with its caller. */
export interface Waiting {
  progress?: ((progress: Progress) => void) | undefined;
  /** The caller has gone or given up. That ends the waiting, and never what is waited for. */
  signal?: AbortSignal | undefined;
}

export interface Request extends Waiting {
  method: string;
  input: unknown;
  /** An idempotency key. */
  key?: string | undefined;
  /** How long ago the first caller sent it, in milliseconds. */
  age: number;
}

export interface PeerHandlers {
  request?(request: Request): unknown;
  event?(name: string, data: unknown): void;
  frame?(channel: number, frame: Frame): void;
  closed(error: PtylineError): void;
}

export interface CallOptions extends Waiting {
  key?: string | undefined;
  /** By default the input's own `timeoutMs`, and `LIMITS.callTimeout` more. */
  timeout?: number;
  /** How old the call already is, when passing one on. */
  age?: number;
}

export type Message =
  | { type: 'call'; id: number; method: string; input?: unknown; key?: string | undefined; at?: number | undefined }
  | { type: 'result'; id: number; output: unknown }
  | { type: 'error'; id: number; error: ErrorBody }
  | { type: 'progress'; id: number; progress: Progress }
  | { type: 'cancel'; id: number }
  | { type: 'event'; name: string; data: unknown }
  | { type: 'ping' | 'pong'; clock: number }
  | { type: 'bye'; error: ErrorBody };

interface PendingCall {
  resolve(output: unknown): void;
  reject(error: PtylineError): void;
  progress: Waiting['progress'];
  dispose(): void;
}

const MESSAGE_TOO_BIG = 1009;
const LAST_ANSWERS = 500;

/** One end of an open socket: calls, events and heartbeats as JSON text, and frames as binary. */
export class Peer {
  readonly #socket: Socket;
  readonly #handlers: PeerHandlers;
  readonly #pending = new Map<number, PendingCall>();
  readonly #heartbeat: ReturnType<typeof setInterval>;
  /** The other end's clock less ours, from its last few heartbeats. The least delayed one is the largest. */
  #clockOffsets: number[] = [];
  #silentBeats = 0;
  #nextId = 1;
  readonly #pinging: (() => void)[] = [];
  readonly #serving = new Set<{ id: number; waiting: AbortController }>();
  #closed: PtylineError | null = null;
  #closing: PtylineError | null = null;
  /** Messages that wait for the code that awaited a result to run. */
  #held: unknown[] | null = null;

  constructor(socket: Socket, handlers: PeerHandlers) {
    this.#socket = socket;
    this.#handlers = handlers;
    socket.addEventListener('message', ({ data }) => this.#receive(data));
    socket.addEventListener('error', ({ message }) =>
      this.#end(new PtylineError('disconnected', `The connection failed${message ? `: ${message}` : ''}.`)),
    );
    socket.addEventListener('close', ({ code }) => {
      while (this.#held) this.#releaseHeld();
      this.#end(
        code === MESSAGE_TOO_BIG
          ? new PtylineError('too_large', `A message was over the limit of ${LIMITS.clientMessage} bytes.`)
          : new PtylineError('disconnected', 'The connection closed.'),
      );
    });
    this.#heartbeat = setInterval(() => this.#beat(), LIMITS.heartbeat);
    this.#send({ type: 'ping', clock: performance.now() });
  }

  get open(): boolean {
    return !this.#closed;
  }

  /** A moment on our clock, as the other end's clock had it. It tells them how long something was under way. */
  toRemoteTime(local: number): number {
    return local + Math.max(...this.#clockOffsets);
  }

  call(
    method: string,
    input: unknown,
    { key, timeout = patienceFor(input), age = 0, progress, signal }: CallOptions = {},
  ): Promise<unknown> {
    if (this.#closed) return Promise.reject(this.#closed);
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const giveUp = (why: string): void => {
        this.#send({ type: 'cancel', id });
        this.#take(id)?.reject(new PtylineError('timeout', why));
      };
      const cancel = (): void => giveUp(`The wait for ${method} was cancelled.`);
      const timer = setTimeout(() => giveUp(`No answer to ${method} in ${timeout / 1000} s.`), timeout);
      const dispose = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
      };
      this.#pending.set(id, { resolve, reject, progress, dispose });
      if (signal?.aborted) return cancel();
      signal?.addEventListener('abort', cancel);
      const at = this.#clockOffsets.length > 0 ? this.toRemoteTime(performance.now() - age) : undefined;
      this.#send({ type: 'call', id, method, input, key, at });
    });
  }

  /** Resolves once the other end has answered, or the connection has closed. */
  ping(): Promise<void> {
    if (this.#closed) return Promise.resolve();
    return new Promise((resolve) => {
      this.#pinging.push(resolve);
      this.#send({ type: 'ping', clock: performance.now() });
    });
  }

  emit(name: string, data: unknown): void {
    this.#send({ type: 'event', name, data });
  }

  sendFrame(channel: number, frame: Frame): void {
    this.#write(encodeFrame(channel, frame));
  }

  /** Tells the other end why, and closes. */
  close(error: PtylineError = new PtylineError('disconnected', 'The connection closed.')): void {
    this.#send({ type: 'bye', error: error.toJSON() });
    this.#end(error);
  }

  /** Serves nothing more, and closes once the calls in progress have been answered, or shortly in any case. */
  closeWhenAnswered(error: PtylineError): void {
    this.#closing = error;
    if (this.#serving.size === 0) this.close(error);
    else setTimeout(() => this.close(error), LAST_ANSWERS);
  }

  #send(message: Message): void {
    this.#write(JSON.stringify(message));
  }

  #write(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.#closed) return;
    if (this.#socket.bufferedAmount > LIMITS.sendQueue) this.#abandon('The other side stopped reading.');
    else this.#socket.send(data);
  }

  // Beats are counted, not timed: after this process was frozen, the other end's messages are still waiting to be read.
  #beat(): void {
    if (++this.#silentBeats > LIMITS.silentHeartbeats) this.#abandon('The connection went silent.');
    else this.#send({ type: 'ping', clock: performance.now() });
  }

  #abandon(why: string): void {
    this.#socket.terminate?.();
    this.#end(new PtylineError('disconnected', why));
  }

  #end(error: PtylineError): void {
    if (this.#closed) return;
    this.#closed = error;
    clearInterval(this.#heartbeat);
    this.#socket.close();
    for (const id of [...this.#pending.keys()]) this.#take(id)?.reject(error);
    for (const { waiting } of this.#serving) waiting.abort();
    for (const resolve of this.#pinging.splice(0)) resolve();
    this.#handlers.closed(error);
  }

  #take(id: number): PendingCall | undefined {
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    call?.dispose();
    return call;
  }

  #receive(data: unknown): void {
    if (this.#closed) return;
    if (this.#held) return void this.#held.push(data);
    this.#silentBeats = 0;
    try {
      if (typeof data === 'string') {
        this.#handle(parseMessage(data));
      } else {
        const decoded = decodeFrame(data instanceof Uint8Array ? data : new Uint8Array(data as ArrayBuffer));
        if (decoded) this.#handlers.frame?.(decoded.channel, decoded.frame);
      }
    } catch (error) {
      this.close(toPtylineError(error));
    }
  }

  #handle(message: Message): void {
    switch (message.type) {
      case 'call':
        return void this.#serve(message);
      case 'result':
        this.#holdLaterMessages();
        return this.#take(message.id)?.resolve(message.output);
      case 'error':
        return this.#take(message.id)?.reject(PtylineError.from(message.error));
      case 'progress':
        return this.#pending.get(message.id)?.progress?.(message.progress);
      case 'cancel':
        return this.#serving.forEach(({ id, waiting }) => id === message.id && waiting.abort());
      case 'event':
        return this.#handlers.event?.(message.name, message.data);
      case 'bye':
        return this.#end(PtylineError.from(message.error));
      case 'ping':
      case 'pong':
        this.#clockOffsets = [...this.#clockOffsets.slice(-5), message.clock - performance.now()];
        // Answering keeps a background tab, whose timers are slowed, from looking silent.
        if (message.type === 'ping') this.#send({ type: 'pong', clock: performance.now() });
        else for (const resolve of this.#pinging.splice(0)) resolve();
    }
  }

  /** `ws` delivers a batch of messages with no turn for promises between them, so an event could overtake a result. */
  #holdLaterMessages(): void {
    if (!this.#socket.terminate) return;
    this.#held = [];
    setImmediate(() => this.#releaseHeld());
  }

  #releaseHeld(): void {
    const held = this.#held ?? [];
    this.#held = null;
    for (const data of held) this.#receive(data);
  }

  async #serve({ id, method, input, key, at }: Extract<Message, { type: 'call' }>): Promise<void> {
    const call = { id, waiting: new AbortController() };
    this.#serving.add(call);
    try {
      if (this.#closing) throw this.#closing;
      if (!this.#handlers.request) throw new PtylineError('unknown_method', 'This side serves no methods.');
      const age = at === undefined ? 0 : Math.max(0, performance.now() - at);
      const progress = (news: Progress): void => this.#send({ type: 'progress', id, progress: news });
      const output = await this.#handlers.request({ method, input, key, age, progress, signal: call.waiting.signal });
      this.#send({ type: 'result', id, output });
    } catch (error) {
      this.#send({ type: 'error', id, error: toPtylineError(error).toJSON() });
    } finally {
      this.#serving.delete(call);
      if (this.#serving.size === 0 && this.#closing) this.close(this.#closing);
    }
  }

  /** For a server: refuses a client that has too many calls open. */
  checkLoad(): void {
    if (this.#serving.size > LIMITS.callsInFlight)
      throw new PtylineError('busy', `More than ${LIMITS.callsInFlight} calls are open on this connection.`);
  }
}

/** Checks the `hello` that opens a socket, and gives its token. */
export function readHello(request: Request): string | undefined {
  const { protocol, token } = (request.input ?? {}) as { protocol?: unknown; token?: unknown };
  if (request.method !== 'hello')
    throw new PtylineError('unauthenticated', 'The first call on a socket must be "hello".');
  if (protocol !== PROTOCOL_VERSION) {
    throw new PtylineError(
      'unsupported_version',
      `This side speaks protocol ${PROTOCOL_VERSION}, not ${String(protocol).slice(0, 20)}. Upgrade the older ptyline.`,
    );
  }
  return typeof token === 'string' ? token : undefined;
}

/** How long the answer to a call with this input may take. */
export function patienceFor(input: unknown): number {
  const wait = Number((input as { timeoutMs?: unknown } | null)?.timeoutMs);
  return LIMITS.callTimeout + (wait > 0 ? Math.min(wait, LIMITS.longestWait) : 0);
}

function parseMessage(text: string): Message {
  let message: Partial<Record<string, unknown>> | null;
  try {
    message = JSON.parse(text) as typeof message;
  } catch {
    throw new PtylineError('bad_frame', 'Malformed message: it is not JSON.');
  }
  const optional = (field: string, type: string): boolean =>
    message?.[field] === undefined || typeof message[field] === type;
  const sound =
    typeof message?.type === 'string' &&
    (message.type === 'call'
      ? typeof message.id === 'number' &&
        typeof message.method === 'string' &&
        optional('key', 'string') &&
        optional('at', 'number')
      : !['ping', 'pong'].includes(message.type) || Number.isFinite(message.clock));
  if (!sound)
    throw new PtylineError(
      'bad_frame',
      'Malformed message: its type, id, method or clock is missing or of the wrong kind.',
    );
  return message as Message;
}
