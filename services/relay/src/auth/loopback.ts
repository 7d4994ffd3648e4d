import { isLoopback } from '@ptyline/system';

/** For a link that is meant for another machine. Undefined unless the relay's address keeps it from working. */
export function loopbackWarning(url: string): string | undefined {
  if (!isLoopback(url)) return undefined;
  return 'Only this machine can open this link. To open it elsewhere, restart the relay with --listen 0.0.0.0, or with --public-url behind a tunnel (docs/home.md).';
}
