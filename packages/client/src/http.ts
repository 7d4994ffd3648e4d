import { PtylineError, type ErrorBody, type Input, type Output } from '@ptyline/protocol';

/** The methods that are called before there is a token to open a socket with. */
const PATHS = {
  'auth.login': 'auth/login',
  'auth.inspect': 'auth/inspect',
  'auth.redeem': 'auth/redeem',
  'auth.refresh': 'auth/refresh',
  'auth.logout': 'auth/logout',
  'host.redeem': 'hosts/redeem',
} as const;

const TIMEOUT = 15_000;

export async function post<M extends keyof typeof PATHS>(
  url: string,
  method: M,
  input: Input<M>,
  token?: string,
): Promise<Output<M>> {
  let response: Response;
  try {
    response = await fetch(`${url}/api/v1/${PATHS[method]}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(token ? { authorization: `Bearer ${token}` } : {}) },
      body: JSON.stringify(input),
      signal: AbortSignal.timeout(TIMEOUT),
    });
  } catch (error) {
    throw unreachable(url, ((error as Error).cause as Error | undefined)?.message || (error as Error).message);
  }
  const body = (await response.json().catch(() => null)) as { error?: ErrorBody } | null;
  if (response.ok && body) return body as Output<M>;
  throw body?.error?.code
    ? new PtylineError(body.error.code, body.error.message)
    : unreachable(url, `it answered HTTP ${response.status}, and not as a relay would`);
}

export function unreachable(url: string, why: string | undefined): PtylineError {
  return new PtylineError('unreachable', `Cannot reach ${url}${why ? `: ${why}` : ''}.`);
}

/** A relay's address as people type or paste it, without its trailing slash, query or fragment. */
export function relayUrl(text: string): string {
  const typed = text.trim();
  const full = /^[a-z]+:\/\//i.test(typed)
    ? typed
    : `${/^(localhost|127\.|\[::1\])/.test(typed) ? 'http' : 'https'}://${typed}`;
  const url = URL.canParse(full) ? new URL(full) : null;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new PtylineError(
      'invalid_input',
      `"${text}" is not a relay's address. It looks like https://ptyline.example.com.`,
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}
