import type { HttpBindings } from '@hono/node-server';
import { PtylineError } from '@ptyline/protocol';
import type { Context } from 'hono';
import { authenticate } from '../auth/logins.ts';
import type { Arrival } from '../context.ts';
import type { Relay } from '../relay.ts';
import { explain } from '../store/failure.ts';
import { loginCookies, readPresented } from './browser.ts';

export type Http = Context<{ Bindings: HttpBindings }>;

export const FOREIGN_COOKIE =
  "The login cookie is good only from the relay's own origin. Behind a proxy, set --public-url.";

/** Who an HTTP request is from. Where that is nobody, `principal` is the reason, and the dispatcher refuses with it. */
export async function arrivalOf(relay: Relay, http: Http): Promise<Arrival> {
  const { ownOrigin, foreignCookie, token, refreshToken } = readPresented(
    relay,
    (header) => http.req.header(header),
    http.req.method === 'GET',
  );
  return {
    principal: foreignCookie
      ? new PtylineError('forbidden', FOREIGN_COOKIE)
      : await authenticate(relay, token).catch(explain),
    address: http.env.incoming.socket.remoteAddress ?? '',
    cookies: ownOrigin
      ? {
          refreshToken,
          set: (login) =>
            loginCookies(relay, http.req.header('origin'), login).forEach((cookie) =>
              http.header('set-cookie', cookie, { append: true }),
            ),
        }
      : undefined,
  };
}
