import { VERSION } from '@ptyline/system';
import { spellingsOf, type Endpoint } from './endpoint.ts';
import { nameOf, NoRoute, ProviderFailure, refusalOf, unreachable, type Asked, type Quirk } from './failures.ts';

/** Bytes in one response. A stream spends some hundreds of them on each token. */
const LONGEST_RESPONSE = 32 * 1024 * 1024;

interface Sending extends Omit<Asked, 'endpoint'> {
  body?: string;
  headers?: Headers;
  signal: AbortSignal;
}

export interface Answer {
  /** It is one JSON value, and not a stream of events. */
  whole: boolean;
  response: Response;
}

/** The one way to a provider. Only this sends the key, and it remembers what the server has turned out to want. */
export class Line {
  readonly endpoint: Endpoint;
  /** By model, what it has refused. */
  readonly quirks = new Map<string, Quirk[]>();
  readonly #fetch: typeof fetch;
  #otherSpelling: boolean | undefined;

  constructor(endpoint: Endpoint, fetcher: typeof fetch) {
    this.endpoint = endpoint;
    this.#fetch = fetcher;
  }

  /** Throws a `ProviderFailure` for anything but a success. */
  async send(route: string, sending: Sending): Promise<Answer> {
    const [given, other] = spellingsOf(this.endpoint, route);
    if (this.#otherSpelling !== undefined) return this.#send(this.#otherSpelling ? other : given, sending);
    let spelling = false;
    const answer = await this.#send(given, sending).catch((error: unknown) => {
      if (!(error instanceof NoRoute)) throw error;
      spelling = true;
      return this.#send(other, sending).catch((second: unknown) => {
        throw second instanceof NoRoute ? error : second;
      });
    });
    if (sending.body) this.#otherSpelling = spelling;
    return answer;
  }

  async #send(url: string, { body, headers: given, signal, ...asked }: Sending): Promise<Answer> {
    const { endpoint } = this;
    const { provider, key } = endpoint;
    const headers = new Headers(given);
    headers.set('user-agent', `ptyline/${VERSION}`);
    headers.delete('x-api-key');
    if (provider === 'anthropic') headers.set('anthropic-version', '2023-06-01');
    if (key && provider === 'anthropic') headers.set('x-api-key', key);
    else if (key) headers.set('authorization', `Bearer ${key}`);
    try {
      const response = await this.#fetch(url, {
        ...(body && { method: 'POST', body }),
        headers: Object.fromEntries(headers),
        redirect: 'manual',
        signal,
      });
      const { first, stream } = await peek(response.body);
      const { ok, status } = response;
      if (!ok) {
        const text = await new Response(stream).text();
        throw refusalOf({ ...asked, endpoint }, { status, headers: response.headers, body: text });
      }
      const whole = first === '{' || first === '[';
      // Events begin with data, event, id, retry or a comment.
      if (whole || 'deir:'.includes(first)) return { whole, response: new Response(stream) };
      await stream.cancel();
      throw new NoRoute(
        `${nameOf(endpoint)} answered with ${first === '<' ? 'a web page' : 'plain text'}, not a model's answer. A relay admin must check the provider's URL.`,
      );
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof ProviderFailure ? error : unreachable(endpoint, error);
    }
  }
}

/** The first character that is not a space, which says more than servers' content types do, and the body within its bound. */
async function peek(body: ReadableStream<Uint8Array> | null): Promise<{ first: string; stream: ReadableStream }> {
  let size = 0;
  const bound = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, controller) {
      if ((size += bytes.length) > LONGEST_RESPONSE) throw new ProviderFailure("The provider's answer has no end.");
      controller.enqueue(bytes);
    },
  });
  const [ahead, stream] = (body ?? new Blob([]).stream()).pipeThrough(bound).tee();
  const reader = ahead.getReader();
  let first = '';
  for (let done = false; !first && !done;) {
    const next = await reader.read();
    done = next.done;
    first = new TextDecoder().decode(next.value).trimStart().charAt(0);
  }
  // This settles only with the other branch.
  reader.cancel().catch(() => undefined);
  return { first, stream };
}
