import {
  ERROR_STATUS,
  escapeUnit,
  isAuthError,
  newId,
  PtylineError,
  VirtualSocket,
  type ErrorBody,
  type Message,
  type Progress,
  type Welcome,
} from '@ptyline/protocol';
import { createParser } from 'eventsource-parser';
import { causeOf, readAnswer } from './http.ts';

type Call = Extract<Message, { type: 'call' }>;

/** `clock` is the relay's, in Unix milliseconds. */
type Greeting = Welcome & { clock: number; expiresAt: string };

/** Milliseconds: the least between requests to renew a token, and well within what a timer can hold. */
const RENEWAL_WAIT = { min: 250, max: 86_400_000 };

export async function greet(url: string, token: string | undefined, signal: AbortSignal): Promise<Greeting> {
  return readAnswer(url, await fetch(`${url}/api/v1/hello`, { headers: bearer(token), signal }));
}

/**
 * A relay's socket, for where WebSockets are blocked: a call is one request, a ping is a greeting, and events come on a
 * stream. It repeats no request, and closes when one is cut off, as a socket would.
 */
export class HttpSocket extends VirtualSocket {
  readonly #url: string;
  readonly #calls = new Map<number, AbortController>();
  /** Pings, and streams of events. */
  readonly #upkeep = new Set<AbortController>();
  #token: string | undefined;
  #greeted = false;
  #events: AbortController | null = null;
  #renewal: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(url: string) {
    super();
    this.#url = url;
  }

  send(data: string | Uint8Array): void {
    // Frames belong to views, and none can attach.
    const message = typeof data === 'string' ? (JSON.parse(data) as Message) : null;
    if (message?.type === 'call') void this.#answer(message);
    else if (message?.type === 'cancel') this.#calls.get(message.id)?.abort();
    else if (message?.type === 'ping' && this.#greeted) this.#keep((signal) => this.#greet(this.#token, signal));
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#renewal);
    for (const request of [...this.#calls.values(), ...this.#upkeep]) request.abort();
  }

  #receive(message: Message): void {
    this.deliver('message', JSON.stringify(message));
  }

  #drop(thrown: unknown): void {
    const error = isAuthError(thrown)
      ? thrown
      : new PtylineError('disconnected', `The connection failed: ${causeOf(thrown).replace(/\.$/, '')}.`);
    this.#receive({ type: 'bye', error: error.toJSON() });
  }

  /** Makes a request whose failure is the socket's. */
  #keep(request: (signal: AbortSignal) => Promise<unknown>): AbortController {
    const control = new AbortController();
    this.#upkeep.add(control);
    void request(control.signal)
      .catch((error: unknown) => control.signal.aborted || this.#drop(error))
      .finally(() => this.#upkeep.delete(control));
    return control;
  }

  async #answer(call: Call): Promise<void> {
    const [{ id }, control] = [call, new AbortController()];
    this.#calls.set(id, control);
    try {
      this.#receive({ type: 'result', id, output: await this.#perform(call, control.signal) });
    } catch (error) {
      if (control.signal.aborted) return;
      if (error instanceof PtylineError) this.#receive({ type: 'error', id, error: error.toJSON() });
      else this.#drop(error);
    } finally {
      this.#calls.delete(id);
    }
  }

  /** It throws a `PtylineError` for a call that failed, and anything else for a link that did. */
  async #perform(call: Call, signal: AbortSignal): Promise<unknown> {
    const { token } = (call.input ?? {}) as { token?: string };
    if (call.method === 'hello') return this.#signIn(token, signal);
    if (call.method === 'events.watch') return this.#events ? {} : this.#watch();
    if (call.method === 'auth.renew' && token !== undefined) {
      const { expiresAt } = await this.#signIn(token, signal);
      if (this.#events) await this.#watch();
      return { token, expiresAt };
    }
    if (call.method.startsWith('view.'))
      throw new PtylineError(
        'disconnected',
        `Attaching needs WebSockets, and something on the way to ${this.#url} blocks them. Let them through to /api/v1/socket. Commands such as view, write and exec work without.`,
      );
    return this.#post(call, signal);
  }

  async #signIn(token: string | undefined, signal: AbortSignal): Promise<Greeting> {
    const greeting = await this.#greet(token, signal);
    [this.#token, this.#greeted] = [token, true];
    this.#askToRenew(greeting.expiresAt, Date.parse(greeting.expiresAt) - greeting.clock);
    return greeting;
  }

  async #greet(token: string | undefined, signal: AbortSignal): Promise<Greeting> {
    const greeting = await greet(this.#url, token, signal);
    this.#receive({ type: 'pong', clock: greeting.clock });
    return greeting;
  }

  /** Each time that half of what is `left` has passed, as the relay does on a socket. */
  #askToRenew(expiresAt: string, left: number): void {
    clearTimeout(this.#renewal);
    const wait = Math.min(left / 2, RENEWAL_WAIT.max);
    if (this.#closed || wait < RENEWAL_WAIT.min) return;
    this.#renewal = setTimeout(() => {
      this.#receive({ type: 'event', name: 'auth.expiring', data: { expiresAt } });
      this.#askToRenew(expiresAt, left - wait);
    }, wait);
  }

  async #post({ id, method, input, key, at }: Call, signal: AbortSignal): Promise<unknown> {
    const response = await fetch(`${this.#url}/api/v1/call/${encodeURIComponent(method)}`, {
      method: 'POST',
      headers: {
        ...bearer(this.#token),
        accept: 'text/event-stream',
        'content-type': 'application/json',
        // Browsers and proxies repeat a request of their own accord when a kept connection breaks.
        'idempotency-key': asHeader(key ?? newId('k')),
        ...(at !== undefined && { 'ptyline-sent-at': String(Math.round(at)) }),
      },
      body: JSON.stringify(input),
      signal,
    });
    let output: unknown;
    await this.#read(response, (name, data) => {
      if (name === 'progress') this.#receive({ type: 'progress', id, progress: data as Progress });
      if (name === 'result') output = data;
    });
    if (output === undefined) throw new Error('the answer was cut off');
    return output;
  }

  /** A stream lasts only as long as its token. The last one ends once this one is ready, so no event falls between. */
  #watch(): Promise<object> {
    const last = this.#events;
    return new Promise((resolve) => {
      this.#events = this.#keep(async (signal) => {
        const headers = { ...bearer(this.#token), accept: 'text/event-stream' };
        await this.#read(await fetch(`${this.#url}/api/v1/events`, { headers, signal }), (name, data) => {
          if (name !== 'ready') return this.#receive({ type: 'event', name, data });
          last?.abort();
          resolve({});
        });
        throw new Error('the stream of events ended');
      });
    });
  }

  /** Hands on each event of a response until it ends, and throws the error that it ends with. */
  async #read(response: Response, receive: (name: string, data: unknown) => void): Promise<void> {
    if (!response.body || !response.headers.get('content-type')?.startsWith('text/event-stream')) {
      if (response.status === ERROR_STATUS.too_large && !response.headers.get('content-type')?.includes('json'))
        throw new PtylineError('too_large', `A proxy in front of ${this.#url} takes no request of that size.`);
      return readAnswer(this.#url, response);
    }
    const parser = createParser({
      onEvent({ event = '', data }) {
        const value: unknown = JSON.parse(data);
        if (event === 'error') throw PtylineError.from((value as { error?: ErrorBody }).error);
        receive(event, value);
      },
    });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let part = await reader.read(); !part.done; part = await reader.read()) parser.feed(part.value);
  }
}

export function bearer(token: string | undefined): Record<string, string> {
  return token === undefined ? {} : { authorization: `Bearer ${token}` };
}

/** A header is ASCII, and the relay reads a quoted key as JSON. */
export function asHeader(key: string): string {
  return JSON.stringify(key).replace(/[^ -~]/g, escapeUnit);
}
