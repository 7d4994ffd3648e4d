/** Which addresses a notification may be sent to. */
import { BlockList, isIP, SocketAddress } from 'node:net';
import { PtylineError } from '@ptyline/protocol';

interface Network {
  address: string;
  prefix?: number | undefined;
  port?: number | undefined;
}

/** What is not reachable on the Internet, and the one public address at which a cloud (Azure) serves its own machines. */
const PRIVATE_V4 = listOf(
  '0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24',
  '192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3',
);
const GLOBAL_V6 = listOf('2000::/3');
/** Teredo and 6to4, which carry an IPv4 address, and the ranges for documentation. */
const PRIVATE_V6 = listOf('2001::/23 2001:db8::/32 2002::/16 3fff::/20');

/** True for a public address, and for a private one that an entry of `allowed` covers. */
export function mayDial(given: string, port: number, allowed: readonly string[]): boolean {
  if (!isIP(given)) return false;
  const address = unwrapped(given);
  const family = familyOf(address);
  const isPublic =
    family === 'ipv4'
      ? !PRIVATE_V4.check(address)
      : GLOBAL_V6.check(address, family) && !PRIVATE_V6.check(address, family);
  const entries = allowed.filter((entry) => {
    const network = parse(entry);
    return familyOf(network.address) === family && (network.port ?? port) === port;
  });
  return isPublic || listOf(...entries).check(address, family);
}

/** An entry for the allowed list, as it is stored: `10.0.0.5`, `10.0.0.5:8065`, `[fd00::1]:8065` or `10.0.0.0/24`. */
export function readNetwork(text: string): string {
  const { address, prefix, port } = parse(text);
  return port === undefined ? `${address}${prefix === undefined ? '' : `/${prefix}`}` : withPort(address, port);
}

export function withPort(address: string, port: number): string {
  return `${isIP(address) === 6 ? `[${address}]` : address}:${port}`;
}

function parse(text: string): Network {
  const [, host = text, port] = /^(\[.+\]|[^:]+):(\d{1,5})$/.exec(text) ?? [];
  const [, address = '', prefix] = /^\[?(.+?)\]?(?:\/(\d{1,3}))?$/.exec(host) ?? [];
  const bits = isIP(address) === 4 ? 32 : 128;
  if (!isIP(address) || Number(prefix) > bits || (port && (prefix || Number(port) < 1 || Number(port) > 65_535)))
    throw new PtylineError(
      'invalid_input',
      'Give an IP address, one with a port, or a network: 10.0.0.5, 10.0.0.5:8065 or 10.0.0.0/24. A name will not do, since it can come to mean another address.',
    );
  const [first, second] = [prefix, port].map((digits) => (digits === undefined ? undefined : Number(digits)));
  return { address: prefix ? canonical(address) : unwrapped(address), prefix: first, port: second };
}

/** An IPv4 address that is written as IPv6, or reached through NAT64, counts as itself. */
function unwrapped(given: string): string {
  const address = canonical(given);
  const [, high, low] = /^64:ff9b::(\w+):(\w+)$/.exec(address) ?? [];
  if (!high || !low) return address.replace(/^::ffff:(?=\d+\.)/, '');
  return [high, low].flatMap((half) => [parseInt(half, 16) >> 8, parseInt(half, 16) & 255]).join('.');
}

function canonical(address: string): string {
  return new SocketAddress({ address, family: familyOf(address) }).address;
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}

function listOf(...lines: string[]): BlockList {
  const list = new BlockList();
  for (const { address, prefix } of lines.flatMap((line) => line.split(' ')).map(parse)) {
    if (prefix === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, prefix, familyOf(address));
  }
  return list;
}
