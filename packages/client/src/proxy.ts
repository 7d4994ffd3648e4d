import { PtylineError } from '@ptyline/protocol';
import { addressRange, bareHost, isLoopback, type Environment } from '@ptyline/system';

export const PROXY_VARIABLE = /^(https?|no)_proxy$/i;

export const portOf = (url: URL): number => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

export interface ProxyChoice {
  url: URL;
  /** It is for when the relay cannot be reached directly. */
  spare: boolean;
}

/** The proxy that the environment gives for a relay: null for none, and undefined where it does not say. */
export function proxyFor(relay: URL, env: Environment): ProxyChoice | null | undefined {
  if (exempt(relay, `${env.no_proxy ?? ''},${env.NO_PROXY ?? ''}`)) return null;
  const names = [...(relay.protocol === 'http:' ? ['http_proxy', 'HTTP_PROXY'] : []), 'https_proxy', 'HTTPS_PROXY'];
  const name = names.find((each) => env[each]?.trim());
  if (!name) return names.some((each) => env[each] !== undefined) ? null : undefined;
  const proxy = parse(env[name] ?? '');
  // To a proxy elsewhere, loopback is its own machine.
  if (isLoopback(relay) && !(proxy && isLoopback(proxy))) return null;
  // HTTPS_PROXY is often set for the internet's sake, on a machine whose http:// relay is on the LAN.
  const spare = relay.protocol === 'http:' && /^https/i.test(name);
  if (proxy) return { url: proxy, spare };
  if (spare) return null;
  // The value is not quoted, since it may hold a password.
  throw new PtylineError(
    'invalid_input',
    `${name} must be like http://proxy.example.com:3128 or http://USER:PASSWORD@proxy.example.com:3128. SOCKS proxies do not work. To go without it, add ${bareHost(relay)} to NO_PROXY.`,
  );
}

/** A password is taken escaped or as it is, with any `#`, `/` or `@`. */
function parse(text: string): URL | null {
  const [, scheme = 'http://', user, password = '', address = ''] =
    /^([a-z][a-z\d]*:\/\/)?(?:([^:]*)(?::(.*))?@)?([^@]*)$/is.exec(text.trim()) ?? [];
  if (!/^https?:/i.test(scheme) || !URL.canParse(scheme + address)) return null;
  const proxy = new URL(new URL(scheme + address).origin);
  if (user !== undefined) [proxy.username, proxy.password] = [user, password];
  return proxy;
}

function exempt(relay: URL, list: string): boolean {
  const host = bareHost(relay).replace(/\.$/, '');
  return list
    .toLowerCase()
    .split(/[\s,]+/)
    .some((entry) => {
      const [, place = entry, port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
      if (!entry || (port && Number(port) !== portOf(relay))) return false;
      const domain = place.replace(/^\*?\.|\.$/g, '');
      return place === '*' || (addressRange(place)?.(host) ?? (host === domain || host.endsWith(`.${domain}`)));
    });
}
