import type { X509Certificate } from 'node:crypto';
import { hostname } from 'node:os';
import { covers, namesIn } from '@ptyline/system';
import type { Settings } from './settings.ts';

/** The relay's address for people, and for programs on its machine. */
export function addressesOf(
  { listen, publicUrl }: Pick<Settings, 'listen' | 'publicUrl'>,
  port: number,
  certificate: X509Certificate | undefined,
): { url: string; localUrl: string } {
  const at = (host: string): string => {
    const place = `${host.includes(':') ? `[${host}]` : host}:${port}`;
    return certificate ? new URL(`https://${place}`).origin : `http://${place}`;
  };
  const everywhere = listen === '0.0.0.0' || listen === '::';
  const own = everywhere ? hostname() : listen;
  // A browser accepts only a name that the certificate has.
  const certified =
    certificate && !covers(certificate, own) ? namesIn(certificate).find((name) => !name.includes('*')) : own;
  return { url: publicUrl ?? at(certified ?? own), localUrl: at(everywhere ? '127.0.0.1' : listen) };
}
