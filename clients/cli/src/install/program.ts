/** Paths for a unit, which must still be right after an upgrade, a reboot or a cleared cache. */
import { cpSync, existsSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import type { Environment, Home } from '@ptyline/system';

/** What npm puts on PATH for one command, and version managers for one shell. */
const PASSING = /\/node_modules\/\.bin$|\/node-gyp-bin$|\/fnm_multishells\/|^\/run\/user\//;
const NPX_CACHE = /^(.*\/_npx\/[^/]+)\/(.+)$/;

export const copyIn = (home: Home): string => join(home.root, 'program');

export function lastingPath({ PATH = '' }: Environment): string[] {
  return [...new Set(PATH.split(delimiter))].filter((directory) => isAbsolute(directory) && !PASSING.test(directory));
}

/** Node's real path often has its version in it, as under Homebrew, and the link on PATH outlasts that. */
export function lastingNode(env: Environment): string {
  const links = lastingPath(env).map((directory) => join(directory, 'node'));
  return links.find((link) => existsSync(link) && realpathSync(link) === process.execPath) ?? process.execPath;
}

/** The script as it was called, since an upgrade repoints that link. One in npx's cache is copied into the home. */
export function lastingScript(script: string, home: Home): string {
  if (!NPX_CACHE.test(script)) return resolve(script);
  const real = realpathSync(script);
  const [, cache, within = ''] = NPX_CACHE.exec(real) ?? [];
  if (!cache) return real;
  const [copy, fresh] = [copyIn(home), `${copyIn(home)}.new`];
  rmSync(fresh, { recursive: true, force: true });
  cpSync(cache, fresh, { recursive: true, verbatimSymlinks: true });
  rmSync(copy, { recursive: true, force: true });
  renameSync(fresh, copy);
  return join(copy, within);
}
