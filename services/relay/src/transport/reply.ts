import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Http } from './arrival.ts';

/** Unread bytes at which a reader is dropped, if more is to be sent. */
const MOST_UNREAD = 8 * 1024 * 1024;

const encoder = new TextEncoder();

/** What each kind of body may have between its parts, and every parser skips. */
const FILLER = { 'application/json': '\n', 'text/event-stream': ': heartbeat\n\n' };

export function serverSentEvent(name: string, data: unknown, id?: number | string): string {
  return `${id === undefined ? '' : `id: ${id}\n`}event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** Aborts when the response has ended or its client has gone. */
export function signalOf({ env: { outgoing } }: Http): AbortSignal {
  const ended = new AbortController();
  if (outgoing.destroyed) ended.abort();
  else outgoing.once('close', () => ended.abort());
  return ended.signal;
}

/**
 * A response that is never silent for longer than a heartbeat, so that no proxy cuts it. Its status goes out with its
 * first bytes: until then it can be a failure's.
 */
export class Reply {
  readonly response: Promise<Response>;
  readonly signal: AbortSignal;
  readonly #http: Http;
  readonly #type: keyof typeof FILLER;
  readonly #heartbeat: NodeJS.Timeout;
  #respond: (response: Response) => void = () => undefined;
  #writer: WritableStreamDefaultWriter<Uint8Array> | null = null;
  #unread = 0;
  #ended = false;

  constructor(http: Http, type: keyof typeof FILLER, heartbeat: number) {
    this.#http = http;
    this.#type = type;
    this.response = new Promise((resolve) => (this.#respond = resolve));
    this.signal = signalOf(http);
    this.#heartbeat = setInterval(() => void this.write(FILLER[type]), heartbeat);
  }

  /** Resolves once the client's connection has taken it, or has closed. */
  async write(text: string): Promise<void> {
    if (this.#unread > MOST_UNREAD) this.#http.env.outgoing.destroy();
    if (this.#ended || this.signal.aborted) return;
    this.#heartbeat.refresh();
    const bytes = encoder.encode(text);
    this.#unread += bytes.length;
    await (this.#writer ??= this.#begin()).write(bytes).catch(() => undefined);
    this.#unread -= bytes.length;
  }

  /** Every reply must be ended, even after its client has gone. */
  end(text: string, status: ContentfulStatusCode = 200): void {
    if (this.#writer) {
      void this.write(text);
      this.#writer.close().catch(() => undefined);
    } else {
      this.#respond(this.#http.body(text, status, { 'content-type': this.#type, 'cache-control': 'no-store' }));
    }
    this.#ended = true;
    clearInterval(this.#heartbeat);
  }

  #begin(): WritableStreamDefaultWriter<Uint8Array> {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    // nginx holds a response back unless it is told not to, and so does whatever compresses one.
    const headers = {
      'content-type': this.#type,
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    };
    this.#respond(this.#http.body(readable, 200, headers));
    return writable.getWriter();
  }
}
