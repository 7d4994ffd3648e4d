import { parse, serialize } from 'hono/utils/cookie';
import { LOGIN_LIFETIME } from '../auth/logins.ts';
import type { IssuedLogin } from '../context.ts';
import type { Relay } from '../relay.ts';
import { basePathOf } from './base-path.ts';

type Header = (name: string) => string | undefined;

/** What a request's headers say about who is calling. */
export interface Presented {
  /** It comes from the relay's own pages. */
  ownOrigin: boolean;
  /** It has the relay's cookie, and comes from somewhere else. */
  foreignCookie: boolean;
  token: string | undefined;
  refreshToken: string | undefined;
}

/** Cookies are not kept apart by port, so each relay's have its own names. */
function cookieNames({ id }: Relay): { access: string; refresh: string } {
  return { access: `ptyline_${id}`, refresh: `ptyline_${id}_refresh` };
}

function isOwnOrigin({ url }: Relay, origin: string, host: string | undefined): boolean {
  const [given, own] = [URL.canParse(origin) ? new URL(origin) : null, new URL(url)];
  // Under another of its names, such as localhost, the page's host is the one that the request went to.
  return (
    given !== null &&
    (given.hostname === own.hostname && own.protocol === 'https:'
      ? given.origin === own.origin
      : given.origin === own.origin || given.host === host)
  );
}

/** A cookie counts only from the relay's own origin. Browsers name the origin on everything but a same-origin GET. */
export function readPresented(relay: Relay, header: Header, plainGet: boolean): Presented {
  const origin = header('origin');
  const ownOrigin =
    origin === undefined
      ? plainGet && header('sec-fetch-site') === 'same-origin'
      : isOwnOrigin(relay, origin, header('host'));
  const [names, cookies] = [cookieNames(relay), parse(header('cookie') ?? '')];
  const bearer = /^Bearer\s+(\S+)/i.exec(header('authorization') ?? '')?.[1];
  return {
    ownOrigin,
    foreignCookie: !ownOrigin && !bearer && (names.access in cookies || names.refresh in cookies),
    token: bearer ?? (ownOrigin ? cookies[names.access] : undefined),
    refreshToken: ownOrigin ? cookies[names.refresh] : undefined,
  };
}

/** Set-Cookie values that store a login or, for null, clear it. */
export function loginCookies(relay: Relay, origin: string | undefined, login: IssuedLogin | null): string[] {
  const [names, base] = [cookieNames(relay), basePathOf(relay.url)];
  const options = {
    httpOnly: true,
    sameSite: 'Strict',
    secure: origin?.startsWith('https:') ?? false,
    maxAge: login ? LOGIN_LIFETIME / 1000 : 0,
  } as const;
  return [
    serialize(names.access, login?.token ?? '', { ...options, path: `${base}/api` }),
    serialize(names.refresh, login?.refreshToken ?? '', { ...options, path: `${base}/api/v1/auth/refresh` }),
  ];
}
