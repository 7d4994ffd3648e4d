import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { PtylineError } from '@ptyline/protocol';
import { addressRange } from '@ptyline/system';

/** Whether an address is that of a proxy whose headers are believed. */
export type Trust = (address: string) => boolean;

/** The far end of a request, behind any trusted proxies. */
export interface Sender {
  address: string;
  /** It spoke HTTPS. */
  secure: boolean;
  /** The request's headers, in which `host` is the one that it asked for. */
  header(this: void, name: string): string | undefined;
}

const LOOPBACK = ['127.0.0.0/8', '::1'];

/** Reads a list of addresses, ranges and `loopback`. */
export function readTrust(text: string | undefined): Trust | undefined {
  if (text === undefined || /^(|0|false|no|off)$/i.test(text.trim())) return undefined;
  const ranges = text
    .split(/[\s,]+/)
    .filter(Boolean)
    .flatMap((entry) => (/^(loopback|localhost|1|true|yes|on)$/i.test(entry) ? LOOPBACK : [entry]))
    .map((entry) => {
      const range = addressRange(entry);
      if (range) return range;
      throw new PtylineError(
        'invalid_input',
        `The proxies to trust must be "loopback", addresses or ranges such as 10.0.0.0/8, with commas between. "${entry}" is not.`,
      );
    });
  return (address) => ranges.some((includes) => includes(address));
}

export function senderOf(trusts: Trust | undefined, { socket, headers }: IncomingMessage): Sender {
  let address = socket.remoteAddress ?? '';
  const proxied = trusts?.(address) ?? false;
  const forwarded = (name: string): string[] =>
    (proxied ? (headers[`x-forwarded-${name}`]?.toString().split(',') ?? []) : []).map((value) => value.trim());
  // Each proxy appends whom it heard from. Whatever is left of the first stranger, that stranger wrote.
  for (const hop of forwarded('for').reverse()) {
    const heard = isIP(hop) ? hop : hop.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
    if (!trusts?.(address) || !isIP(heard)) break;
    address = heard;
  }
  const [[scheme], [host]] = [forwarded('proto'), forwarded('host')];
  return {
    address,
    secure: scheme ? /^(https|wss)$/i.test(scheme) : 'encrypted' in socket,
    header: (name) => (name === 'host' && host ? host : headers[name]?.toString()),
  };
}
