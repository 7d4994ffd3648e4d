/** Proxies and private authorities, for every connection that a process or thread makes to a relay. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import {
  readCertificates,
  readIfPresent,
  readJson,
  readOwnRelay,
  replaceFile,
  writeJson,
  type Environment,
  type Home,
} from '@ptyline/system';
import type * as undici from 'undici';
import { openConnection, type Way } from './connection.ts';
import { OPEN_TIMEOUT } from './dial.ts';
import { detours } from './node.ts';
import { proxyFor } from './proxy.ts';

export { handshake, type Way } from './connection.ts';
export { PROXY_VARIABLE } from './proxy.ts';

export interface Place {
  readonly home: Home;
  readonly env: Environment;
}

interface StoredProxy {
  relay: string;
  proxy: string;
  spare: boolean;
}

const authoritiesFile = (home: Home): string => join(home.root, 'ca.pem');
const proxyFile = (home: Home): string => join(home.root, 'proxy.json');

/** The files are read for each connection, so a running host follows them. */
export function wayTo(url: URL, { home, env }: Place): Way {
  const own = readOwnRelay(home);
  if (own && new URL(own.localUrl).origin === url.origin)
    return { proxy: null, remembered: false, authorities: undefined, fingerprint: own.fingerprint };
  const given = proxyFor(url, env);
  const stored = given === undefined ? (readJson(proxyFile(home)) as StoredProxy | null) : null;
  const remembered = stored?.relay === url.origin;
  const trusted = readIfPresent(authoritiesFile(home));
  // Naming any authority replaces all of Node's.
  const extra = trusted && env.NODE_EXTRA_CA_CERTS ? readIfPresent(env.NODE_EXTRA_CA_CERTS) : null;
  return {
    proxy: remembered ? { url: new URL(stored.proxy), spare: stored.spare } : (given ?? null),
    remembered,
    authorities: trusted ? [...rootCertificates, String(trusted), ...(extra ? [String(extra)] : [])] : undefined,
    fingerprint: null,
  };
}

/** Adds the certificates in a file to those that this home trusts. Gives where they are kept, if any was new. */
export function trustAuthority(home: Home, file: string): string | null {
  const known = String(readIfPresent(authoritiesFile(home)) ?? '');
  const fresh = readCertificates('CA certificate', file)
    .map(String)
    .filter((pem) => !known.includes(pem));
  if (fresh.length === 0) return null;
  replaceFile(authoritiesFile(home), known + fresh.join(''));
  return authoritiesFile(home);
}

/** Keeps what the environment says about the proxy to a host's relay, for a start where it says nothing. */
export function rememberProxy(relay: string, { home, env }: Place): void {
  const url = new URL(relay);
  const { proxy, remembered } = wayTo(url, { home, env });
  if (!proxy) rmSync(proxyFile(home), { force: true });
  else if (!remembered)
    writeJson(proxyFile(home), { relay: url.origin, proxy: proxy.url.href, spare: proxy.spare } satisfies StoredProxy);
}

const isSpecial = ({ proxy, authorities, fingerprint }: Way): boolean => Boolean(proxy ?? authorities ?? fingerprint);

async function open(url: URL, place: Place): ReturnType<typeof openConnection> {
  return openConnection(url, wayTo(url, place), AbortSignal.timeout(OPEN_TIMEOUT));
}

/** Sends this thread's WebSockets and `fetch` by `wayTo`. A relay that needs nothing special is dialled as before. */
export function dialFrom(place: Place): void {
  detours.to = (url) => (isSpecial(wayTo(url, place)) ? () => open(url, place) : null);
  globalThis.fetch = fetchFrom(place);
}

/** A `fetch` that goes by `wayTo`. */
export function fetchFrom(place: Place): typeof fetch {
  // Node's own fetch takes no proxy or authority, and a dispatcher is sure to fit only the fetch of its own version.
  const direct = globalThis.fetch;
  let dispatcher: undici.Agent | undefined;
  return async (address, init) => {
    if (address instanceof Request || !isSpecial(wayTo(new URL(address), place))) return direct(address, init);
    const { Agent, fetch } = await import('undici');
    dispatcher ??= new Agent({
      connect: ({ protocol, host }, done) =>
        void open(new URL(`${protocol}//${host}`), place).then(
          (socket) => done(null, socket),
          (error: Error) => done(error, null),
        ),
    });
    const response: unknown = await fetch(address, { ...(init as undici.RequestInit), dispatcher });
    return response as Response;
  };
}
