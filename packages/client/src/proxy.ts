import { PtylineError } from '@ptyline/protocol';
import { addressRange, bareHost, type Environment } from '@ptyline/system';

export const PROXY_VARIABLE = /^(https?|no)_proxy$/i;

export const portOf = (url: URL): number => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

const onThisMachine = (url: URL): boolean => /^((.+\.)?localhost|127\.[\d.]+|::1)$/.test(bareHost(url));

/** The proxy that the environment gives for a relay: null for none, and undefined where it does not say. */
export function proxyFor(relay: URL, env: Environment): URL | null | undefined {
  if (exempt(relay, `${env.no_proxy ?? ''},${env.NO_PROXY ?? ''}`)) return null;
  // A WebSocket needs a tunnel under either scheme, and the proxy for HTTPS is one that makes them.
  const names = [...(relay.protocol === 'http:' ? ['http_proxy', 'HTTP_PROXY'] : []), 'https_proxy', 'HTTPS_PROXY'];
  const name = names.find((each) => env[each]?.trim());
  if (!name) return names.some((each) => env[each] !== undefined) ? null : undefined;
  const proxy = parse(env[name] ?? '');
  // To a proxy elsewhere, loopback is its own machine.
  if (onThisMachine(relay) && !(proxy && onThisMachine(proxy))) return null;
  if (proxy) return proxy;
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
