import {
  backoff,
  hasCode,
  isAuthError,
  isMove,
  newId,
  patienceFor,
  Peer,
  PROTOCOL_VERSION,
  PtylineError,
  toPtylineError,
  type CallOptions,
  type Events,
  type Frame,
  type Input,
  type MethodName,
  type Output,
  type PeerHandlers,
  type Socket,
  type Welcome,
} from '@ptyline/protocol';
import { dialRelay, dialSocket, OPEN_TIMEOUT, type Route } from './dial.ts';
import { Emitter } from './emitter.ts';
import { HttpSocket } from './http-socket.ts';
import { hedged, looksExpired, probe, PROBE_HEAD_START } from './waking.ts';

export interface Credentials {
  /** The token to connect with. `renew` asks for a fresh one, since the last has expired or is about to. */
  token(renew: boolean): Promise<string | undefined>;
}

export interface ClientOptions {
  /** The relay's URL; with `socketOnly`, any words for error messages. */
  address: string;
  open(): Socket | Promise<Socket>;
  /** Never fall back to HTTP. */
  socketOnly?: boolean;
  credentials?: Credentials | undefined;
  /** Keep trying after the link drops, or if it cannot be made. A refused credential ends that. */
  reconnect?: boolean;
  /** On a host's local socket: the name of the agent that is calling. */
  agent?: string | undefined;
  /** The idempotency key of calls that bring none. Later calls of one method have their number added. */
  key?: string | undefined;
  /** For a host, whose relay calls it. */
  serve?: PeerHandlers['request'];
}

interface Link {
  peer: Peer;
  transport: 'websocket' | 'http';
}

export type ConnectionState =
  | { status: 'connecting' }
  | { status: 'online'; welcome: Welcome; transport: Link['transport'] }
  /** It will try again. */
  | { status: 'offline'; error: PtylineError }
  /** It will not. `error` is null after `close()`. */
  | { status: 'closed'; error: PtylineError | null };

export interface ClientEvents extends Events {
  state: ConnectionState;
}

const INSIST_PAUSE = 250;

/** The one connection to a relay or a host's local socket. It redials and renews its token by itself. */
export class Client extends Emitter<ClientEvents> {
  readonly #options: ClientOptions;
  readonly #route: Route<Link>;
  readonly #channels = new Map<number, (frame: Frame) => void>();
  readonly #keysUsed = new Map<MethodName, number>();
  readonly #closing = new AbortController();
  #state: ConnectionState = { status: 'connecting' };
  #peer: Peer | null = null;
  #reconnect: boolean;
  #watching = false;
  #attempt = 0;
  #retry: ReturnType<typeof setTimeout> | null = null;
  #nextChannel = 1;
  /** Set from when a view is wanted over HTTP until the state changes. */
  #nextUpgrade: ReturnType<typeof setTimeout> | undefined;
  /** The newest socket, until it opens. A browser opens one at a time, so one that hangs holds up the next. */
  #opening: Socket | null = null;
  #wokenAt = -Infinity;
  #probing = new AbortController();
  #lastToken: string | undefined;
  /** What the relay gave in place of a token that cannot be refreshed. */
  #successor: string | undefined;

  constructor(options: ClientOptions) {
    super();
    this.#options = options;
    this.#route = { address: options.address, open: () => this.#open(), adopt: (socket) => this.#adopt(socket) };
    this.#reconnect = options.reconnect ?? false;
    this.on('auth.expiring', () => void this.#renew());
    void this.#dial();
  }

  get state(): ConnectionState {
    return this.#state;
  }

  /** The open connection, for frames. It is another one after each reconnection. */
  get peer(): Peer | null {
    return this.#state.status === 'online' ? this.#peer : null;
  }

  /** Resolves once online, and rejects if the present attempt fails. */
  ready(): Promise<Welcome> {
    return new Promise((resolve, reject) => {
      const settle = (state: ConnectionState): void => {
        if (state.status === 'connecting') return;
        stop();
        if (state.status === 'online') resolve(state.welcome);
        else reject(state.error ?? new PtylineError('disconnected', 'The connection is closed.'));
      };
      const stop = this.on('state', settle);
      settle(this.#state);
    });
  }

  /** A call is never served twice. One that is cut off rejects with `disconnected`; repeat it with the same `key`. */
  async call<M extends MethodName>(method: M, input: Input<M>, options?: CallOptions): Promise<Output<M>> {
    const made = performance.now() - (options?.age ?? 0);
    if (!this.peer) await this.ready();
    if (!this.#peer) throw new PtylineError('disconnected', 'The connection closed.');
    const state = this.#state;
    if (method === 'view.attach' && this.#reconnect && state.status === 'online' && state.transport === 'http')
      this.#nextUpgrade ??= setTimeout(() => void this.#upgrade(state));
    const key = options?.key ?? this.#nextKey(method);
    const peer = this.#peer;
    try {
      return (await peer.call(method, input, { ...options, key, age: performance.now() - made })) as Output<M>;
    } catch (error) {
      // A stopping node has not served it, and is closing the socket. A view attaches again by itself.
      if (isMove(error) && error.code === 'disconnected' && !method.startsWith('view.')) {
        await peer.ping();
        return this.call(method, input, { ...options, key, age: performance.now() - made });
      }
      // How often a call is turned away differs from one run of a command to the next, and its keys must not.
      if (options?.key === undefined && hasCode(error, 'busy'))
        this.#keysUsed.set(method, (this.#keysUsed.get(method) ?? 1) - 1);
      throw error;
    }
  }

  /**
   * Like `call`, through lost links and restarts of the relay or host. It repeats the call under one idempotency key,
   * with what is left of the input's `timeoutMs`, until `forMs` has passed. A repeat is as old as the first attempt, so
   * input that did not arrive in time is refused, and never typed late.
   */
  async insist<M extends MethodName>(
    method: M,
    input: Input<M>,
    { forMs = patienceFor(input), ...options }: CallOptions & { forMs?: number } = {},
  ): Promise<Output<M>> {
    const [started, key] = [performance.now(), options.key ?? this.#nextKey(method) ?? newId('k')];
    const { timeoutMs } = input as { timeoutMs?: number };
    this.persist();
    for (let spent = 0; ; spent = Math.round(performance.now() - started)) {
      const left = timeoutMs === undefined ? {} : { timeoutMs: Math.max(0, timeoutMs - spent) };
      try {
        return await this.call(method, { ...input, ...left }, { ...options, key, age: spent + (options.age ?? 0) });
      } catch (error) {
        const passing = hasCode(error, 'disconnected', 'unreachable', 'host_offline', 'timeout');
        if (!passing || spent > forMs || this.#state.status === 'closed' || options.signal?.aborted) throw error;
        await new Promise((resolve) => setTimeout(resolve, INSIST_PAUSE));
        this.retryNow();
      }
    }
  }

  /** Asks for the events of all that the caller may see, now and on each later connection. */
  async watch(options: { forMs?: number } = {}): Promise<void> {
    this.#watching = true;
    await this.insist('events.watch', {}, options);
  }

  /** From now on, redial when the link drops. */
  persist(): void {
    this.#reconnect = true;
  }

  /** Skips the rest of the back-off, as when the network is known to be back. */
  retryNow(): void {
    if (this.#retry === null) return;
    clearTimeout(this.#retry);
    void this.#dial();
  }

  /** For a device that has slept or changed networks. Its link may be dead, which heartbeats take 15 s to find out. */
  wake(): void {
    if (this.#state.status === 'closed' || !this.#reconnect) return;
    // One waking raises several events.
    if (performance.now() - this.#wokenAt < PROBE_HEAD_START) return this.retryNow();
    this.#wokenAt = performance.now();
    this.#probing.abort();
    const expired = looksExpired(this.#token);
    if (expired) this.peer?.close();
    const [state, peer] = [this.#state, this.peer];
    if (!peer) {
      if (this.#retry !== null) clearTimeout(this.#retry);
      this.#attempt = 0;
      this.#opening?.close();
      void this.#dial(expired, expired ? hedged : undefined);
    } else if (state.status === 'online' && state.transport === 'websocket') {
      this.#probing = new AbortController();
      void probe(
        peer,
        async (unwanted) => this.#signIn(await dialSocket(this.#route, unwanted), state, unwanted),
        this.#probing.signal,
      );
    }
  }

  /** Routes a channel's frames to `receive`. A client picks the number, unless the other side has. */
  openChannel(receive: (frame: Frame) => void, channel: number = this.#nextChannel++): number {
    this.#channels.set(channel, receive);
    return channel;
  }

  closeChannel(channel: number): void {
    this.#channels.delete(channel);
  }

  close(): void {
    if (this.#retry !== null) clearTimeout(this.#retry);
    this.#retry = null;
    if (this.#state.status !== 'closed') this.#become({ status: 'closed', error: null });
    this.#closing.abort();
    this.#peer?.close();
  }

  get #token(): string | undefined {
    return this.#successor ?? this.#lastToken;
  }

  #nextKey(method: MethodName): string | undefined {
    const { key } = this.#options;
    const used = this.#keysUsed.get(method) ?? 0;
    this.#keysUsed.set(method, used + 1);
    return key === undefined || used === 0 ? key : `${key}#${used}`;
  }

  async #dial(renew = false, asking: typeof hedged = (ask) => ask()): Promise<void> {
    this.#retry = null;
    const [state, route] = [this.#state, this.#route];
    try {
      this.#lastToken = await asking(async () => this.#options.credentials?.token(renew));
      await this.#signIn(await (this.#options.socketOnly ? dialSocket(route) : dialRelay(route, this.#token)), state);
    } catch (error) {
      // It was closed meanwhile, or the dial of a waking has settled first.
      if (this.#state !== state) return;
      if (!renew && hasCode(error, 'token_expired')) return this.#dial(true);
      this.#dropped(toPtylineError(error), isAuthError(error) || hasCode(error, 'unsupported_version', 'forbidden'));
    }
  }

  /** A view needs a WebSocket. What looked like a block may pass: browsers delay WebSockets after an outage. */
  async #upgrade(state: ConnectionState, attempt = 0): Promise<void> {
    const last = this.#peer;
    try {
      await this.#signIn(await dialSocket(this.#route, this.#closing.signal), state);
      last?.close();
    } catch {
      if (this.#state !== state) return;
      this.#nextUpgrade = setTimeout(() => void this.#upgrade(state, attempt + 1), backoff(attempt, Math.random()));
    }
  }

  /** Goes online with a link, unless the state is no longer the one in which it was `dialled`. */
  async #signIn({ peer, transport }: Link, dialled: ConnectionState, unwanted?: AbortSignal): Promise<void> {
    try {
      const hello = { protocol: PROTOCOL_VERSION, token: this.#token, agent: this.#options.agent };
      const welcome = (await peer.call('hello', hello, { timeout: OPEN_TIMEOUT })) as Welcome;
      if (!peer.open || this.#state !== dialled || unwanted?.aborted)
        throw new PtylineError('disconnected', 'The connection closed.');
      [this.#peer, this.#attempt] = [peer, 0];
      this.#become({ status: 'online', welcome, transport });
      if (this.#watching) this.call('events.watch', {}).catch(() => undefined);
    } catch (error) {
      peer.close();
      throw error;
    }
  }

  /** A socket that is at hand is passed on in the same turn, so that none of its events is missed. */
  #open(): Socket | Promise<Socket> {
    const socket = this.#options.open();
    this.#opening = socket instanceof Promise ? null : socket;
    return socket;
  }

  #adopt(socket: Socket): Link {
    if (socket === this.#opening) this.#opening = null;
    const { serve } = this.#options;
    const peer: Peer = new Peer(socket, {
      ...(serve && { request: serve }),
      event: (name, data) => name !== 'state' && this.emit(name as keyof Events, data as never),
      frame: (channel, frame) => this.#channels.get(channel)?.(frame),
      // An expired token may yet be refreshed, and dialling finds that out.
      closed: (error) =>
        this.peer === peer && this.#dropped(error, isAuthError(error) && error.code !== 'token_expired'),
    });
    return { peer, transport: socket instanceof HttpSocket ? 'http' : 'websocket' };
  }

  #dropped(error: PtylineError, final: boolean): void {
    if (this.#state.status === 'closed') return;
    if (isMove(error) && this.#state.status === 'online') {
      this.#become({ status: 'connecting' });
      return void this.#dial();
    }
    if (final || !this.#reconnect) return this.#become({ status: 'closed', error });
    this.#retry = setTimeout(() => void this.#dial(), backoff(this.#attempt++, Math.random()));
    this.#become({ status: 'offline', error });
  }

  async #renew(): Promise<void> {
    try {
      const token = await this.#options.credentials?.token(true);
      const refreshed = token !== undefined && token !== this.#lastToken;
      const renewed = await this.call('auth.renew', refreshed ? { token } : {});
      this.#lastToken = token;
      this.#successor = refreshed ? undefined : renewed.token;
    } catch {
      // The relay asks again, and in the end closes the socket with the reason.
    }
  }

  #become(state: ConnectionState): void {
    clearTimeout(this.#nextUpgrade);
    [this.#state, this.#nextUpgrade] = [state, undefined];
    this.emit('state', state);
  }
}
