import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { replaceFile } from '@ptyline/system';
import { SCRIPTS } from './scripts.ts';

/** A socket's address holds 104 bytes. Our longest name takes 18 of them, and ssh adds 17 while it binds. */
const LONGEST = 64;
/** ssh puts a config's path into a jump's command line without quoting, and expands `%` in a socket's. */
const PLAIN = /^[\w./-]+$/;

/** Holds control sockets, generated configs and the scripts that ssh runs. Nothing in it is secret. */
export class SshDirectory {
  readonly #real: string;
  #usable: string | null = null;

  constructor(real: string) {
    this.#real = real;
  }

  /** By a path that ssh can take: through a link in /tmp, if its own is too long or not plain. */
  path(name: string): string {
    if (!this.#usable || !existsSync(this.#usable)) this.#usable = this.#open();
    return join(this.#usable, name);
  }

  names(): string[] {
    return existsSync(this.#real) ? readdirSync(this.#real) : [];
  }

  close(): void {
    if (this.#usable && this.#usable !== this.#real) rmSync(dirname(this.#usable), { recursive: true, force: true });
  }

  #open(): string {
    mkdirSync(join(this.#real, 'bin'), { recursive: true, mode: 0o700 });
    // What an earlier host was in the middle of.
    if (!this.#usable)
      for (const name of this.names()) if (/\.(ask|log)$/.test(name)) rmSync(join(this.#real, name), { force: true });
    for (const [name, text] of Object.entries(SCRIPTS)) {
      replaceFile(join(this.#real, 'bin', name), text, false);
      chmodSync(join(this.#real, 'bin', name), 0o700);
    }
    if (this.#real.length <= LONGEST && PLAIN.test(this.#real)) return this.#real;
    const link = join(mkdtempSync('/tmp/ptyline-ssh-'), 'd');
    symlinkSync(this.#real, link);
    return link;
  }
}
