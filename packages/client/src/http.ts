import { PtylineError, type ErrorBody, type Input, type Output } from '@ptyline/protocol';

/** The methods that are called before there is a token to open a socket with. */
const PATHS = {
  'auth.login': 'auth/login',
  'auth.inspect': 'auth/inspect',
  'auth.redeem': 'auth/redeem',
  'auth.refresh': 'auth/refresh',
  'auth.logout': 'auth/logout',
  'pairing.begin': 'auth/pairing/begin',
  'pairing.wait': 'auth/pairing/wait',
  'sso.describe': 'auth/sso/describe',
  'sso.begin': 'auth/sso/begin',
  'sso.finish': 'auth/sso/finish',
  'sso.connect': 'auth/sso/connect',
  'host.redeem': 'hosts/redeem',
  'invite.inspect': 'invites/inspect',
  'invite.join': 'invites/join',
} as const;

const TIMEOUT = 15_000;
/** OpenSSL's messages and codes for it. */
const UNKNOWN_AUTHORITY = /self.signed.cert|unable.to.(verify|get.(local.)?issuer)/i;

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
    throw unreachable(url, causeOf(error));
  }
  return readAnswer(url, response);
}

/** The output in a relay's JSON answer. It throws the error in one, which a slow call has under status 200. */
export async function readAnswer<T>(url: string, response: Response): Promise<T> {
  const body = (await response.json().catch(() => null)) as { error?: ErrorBody } | null;
  if (body?.error?.code) throw PtylineError.from(body.error);
  if (response.ok && body) return body as T;
  throw unreachable(url, `it answered HTTP ${response.status}, and not as a relay would`);
}

/** Why a fetch failed. */
export function causeOf(error: unknown): string {
  return ((error as Error).cause as Error | undefined)?.message || (error as Error).message;
}

export function unreachable(url: string, why: string | undefined): PtylineError {
  const advice = UNKNOWN_AUTHORITY.test(why ?? '') ? ' If a private CA signed it, trust that with --ca FILE.' : '';
  return new PtylineError('unreachable', `Cannot reach ${url}${why ? `: ${why}` : ''}.${advice}`);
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
