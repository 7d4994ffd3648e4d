/** The one way by which a notification leaves the relay. */
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { request as http, STATUS_CODES, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as https } from 'node:https';
import type { LookupFunction } from 'node:net';
import { VERSION } from '@ptyline/system';
import { mayDial, withPort } from './addresses.ts';

/** Milliseconds from looking the name up to the answer's headers. */
export const TIMEOUT = 10_000;

export interface Posting {
  url: string;
  headers: OutgoingHttpHeaders;
  body: string | Buffer;
}

export interface Outcome {
  verdict: 'delivered' | 'again' | 'gone' | 'refused';
  /** It has nothing of the URL or of the answer's body, so it may be stored and logged. */
  text: string;
  /** Milliseconds, from Retry-After. */
  wait?: number;
}

export class PrivateAddress extends Error {
  /** As an admin would allow it. */
  readonly network: string;

  constructor(network: string) {
    super('The address is private, and no relay admin has allowed it.');
    this.network = network;
  }
}

const FAILURES: Partial<Record<string, string>> = {
  ABORT_ERR: `There was no answer within ${TIMEOUT / 1000} s.`,
  EAI_AGAIN: 'The relay cannot look its name up.',
  ECONNREFUSED: 'The connection was refused.',
  ECONNRESET: 'The connection was cut.',
  ENOTFOUND: 'Its name is not in DNS.',
};

/** The addresses of a URL's host that may be dialled. It throws if there is none. */
export async function addressesOf(url: URL, allowed: string[], signal: AbortSignal): Promise<LookupAddress[]> {
  const port = Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
  const abandoned = once(signal, 'abort').then(() => Promise.reject(Object.assign(new Error(), { code: 'ABORT_ERR' })));
  const all = await Promise.race([lookup(url.hostname.replace(/^\[|\]$/g, ''), { all: true }), abandoned]);
  const usable = all.filter(({ address }) => mayDial(address, port, allowed));
  const named = all.find(({ family }) => family === 4) ?? all[0];
  if (usable.length === 0) throw new PrivateAddress(withPort(named?.address ?? '', port));
  return usable;
}

export function describeFailure(error: unknown): string {
  if (error instanceof PrivateAddress) return error.message;
  const { code = 'unknown' } = error as NodeJS.ErrnoException;
  return FAILURES[code] ?? `${/CERT|SIGNATURE/.test(code) ? 'Its certificate is not trusted' : 'It failed'} (${code}).`;
}

/** Makes one attempt. It never rejects, follows no redirect and reads no body. */
export async function post({ url: text, headers, body }: Posting, allowed: string[]): Promise<Outcome> {
  const signal = AbortSignal.timeout(TIMEOUT);
  try {
    const url = new URL(text);
    const addresses = await addressesOf(url, allowed, signal);
    // The socket gets the very addresses that were checked, so a name cannot change its meaning in between.
    const checked: LookupFunction = (_name, _options, found) => found(null, addresses);
    const options = {
      method: 'POST',
      headers: { 'user-agent': `ptyline/${VERSION}`, ...headers },
      agent: false,
      autoSelectFamily: true,
      lookup: checked,
      signal,
    };
    const request = (url.protocol === 'https:' ? https : http)(url, options).on('error', () => undefined);
    const [response] = (await once(request.end(body), 'response', { signal })) as [IncomingMessage];
    response.destroy();
    return judge(response);
  } catch (error) {
    return { verdict: error instanceof PrivateAddress ? 'refused' : 'again', text: describeFailure(error) };
  }
}

function judge({ statusCode: status = 0, headers }: IncomingMessage): Outcome {
  if (status >= 200 && status < 300) return { verdict: 'delivered', text: 'Delivered.' };
  const text = `It answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.`;
  if (status === 404 || status === 410) return { verdict: 'gone', text };
  if (status < 400) return { verdict: 'refused', text: `${text} Redirects are not followed: use the final URL.` };
  if (status < 500 && status !== 408 && status !== 429) return { verdict: 'refused', text };
  const after = headers['retry-after'] ?? '';
  return {
    verdict: 'again',
    text,
    wait: (/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()) || 0,
  };
}
