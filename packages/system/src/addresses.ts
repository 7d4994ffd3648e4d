import { once } from 'node:events';
import { BlockList, createServer, isIP, type AddressInfo } from 'node:net';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** Null unless it is an IP address, or a range such as 10.0.0.0/8. */
export function addressRange(text: string): ((address: string) => boolean) | null {
  const [, base = '', prefix] = /^\[?([^/\]]+)\]?(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const bits = isIP(base) === 6 ? 128 : 32;
  if (!isIP(base) || Number(prefix ?? 0) > bits) return null;
  const range = new BlockList();
  range.addSubnet(base, Number(prefix ?? bits), familyOf(base));
  return (address) => isIP(address) !== 0 && range.check(address, familyOf(address));
}

/** Whether a URL leads to the machine that opens it. */
export function isLoopback(url: URL | string): boolean {
  return /^((.+\.)?localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);
}

/** A URL's host name as a socket takes it. */
export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}

/** On loopback, and only at this moment. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
