/** The path under which the relay serves the app, with no trailing slash. Every address is built from it. */
const PREFIX = new URL(import.meta.url).pathname.replace(/\/assets\/[^/]+$/, '');

export const RELAY_URL = location.origin + PREFIX;
export const SOCKET_URL = `${RELAY_URL.replace(/^http/, 'ws')}/api/v1/socket`;

export function href(path: string): string {
  return PREFIX + path;
}

export function sessionPath(id: string): string {
  return `/s/${id}`;
}

/** `t` is in seconds from the recording's start. */
export function reviewPath(id: string, { t, cursor }: { t?: number; cursor?: number | undefined } = {}): string {
  return withQuery(`/review/${id}`, { t, cursor });
}

export function commandsPath(actor: string): string {
  return withQuery('/commands', { actor });
}

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** The inverse of `href`. Null for an address outside the app. */
export function pathOf(url: { origin: string; pathname: string }): string | null {
  const inside = url.origin === location.origin && `${url.pathname}/`.startsWith(`${PREFIX}/`);
  return inside ? url.pathname.slice(PREFIX.length).replace(/\/+$/, '') || '/' : null;
}
