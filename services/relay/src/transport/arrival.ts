import type { HttpBindings } from '@hono/node-server';
import { PtylineError } from '@ptyline/protocol';
import type { Context } from 'hono';
import { authenticate } from '../auth/logins.ts';
import type { Arrival } from '../context.ts';
import type { Relay } from '../relay.ts';
import { explain } from '../store/failure.ts';
import { loginCookies, readPresented } from './browser.ts';
import { senderOf } from './forwarded.ts';

export type Http = Context<{ Bindings: HttpBindings }>;

export const FOREIGN_COOKIE =
  "The login cookie is good only from the relay's own origin. Behind a proxy, set --public-url.";

/** Who an HTTP request is from. Where that is nobody, `principal` is the reason, and the dispatcher refuses with it. */
export async function arrivalOf(relay: Relay, http: Http): Promise<Arrival> {
  const { address, secure, header } = senderOf(relay.settings.trustProxy, http.env.incoming);
  const { ownOrigin, foreignCookie, token, refreshToken } = readPresented(relay, header, http.req.method === 'GET');
  const origin = secure ? `https://${header('host')}` : header('origin');
  return {
    principal: foreignCookie
      ? new PtylineError('forbidden', FOREIGN_COOKIE)
      : await authenticate(relay, token).catch(explain),
    address,
    cookies: ownOrigin
      ? {
          refreshToken,
          set: (login) =>
            loginCookies(relay, origin, login).forEach((cookie) => http.header('set-cookie', cookie, { append: true })),
        }
      : undefined,
  };
}
