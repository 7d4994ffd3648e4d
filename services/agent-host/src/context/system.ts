import { machine, release, type } from 'node:os';
import { readIfPresent } from '@ptyline/system';

let described: string | undefined;

/** As in "Debian GNU/Linux 12 (bookworm), Linux 6.1.0 x86_64". */
export function operatingSystem(): string {
  if (described !== undefined) return described;
  const linux = /^PRETTY_NAME=["']?(.+?)["']?$/m.exec(readIfPresent('/etc/os-release')?.toString() ?? '')?.[1];
  const name = process.platform === 'darwin' ? 'macOS' : linux;
  return (described = `${name ? `${name}, ` : ''}${type()} ${release()} ${machine()}`);
}
