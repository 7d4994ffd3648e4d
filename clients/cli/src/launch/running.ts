import { join } from 'node:path';
import { isLocked, lockDirectory, readJson, writeJson, type Environment, type Home } from '@ptyline/system';
import { isCarried } from '../install/record.ts';
import { asVariables, hasFlag, pick, type RelayFlags, type Variables } from './flags.ts';

/** What `up install` needs in order to take the place of a running `up`. */
export interface RunningUp {
  pid: number;
  /** A service manager started it. */
  managed: boolean;
  flags: Variables;
  /** Only the names of its other settings, which may be secret. */
  others: string[];
}

const directoryIn = (home: Home): string => join(home.root, 'up');

/** Holds the home for this process. Gives the way to say which port it came to have. */
export async function claimUp(
  home: Home,
  env: Environment,
  flags: RelayFlags,
  managed: boolean,
): Promise<(port: number) => void> {
  await lockDirectory(directoryIn(home), 'relay');
  const describe = (more: RelayFlags): void =>
    writeJson(join(directoryIn(home), 'running.json'), {
      pid: process.pid,
      managed,
      flags: pick({ ...env, ...asVariables({ ...flags, ...more }) }, hasFlag),
      others: Object.keys(env).filter((name) => env[name] && isCarried('up', name) && !hasFlag(name)),
    } satisfies RunningUp);
  describe({});
  return (port) => describe({ port });
}

export async function runningUp(home: Home): Promise<RunningUp | null> {
  if (!(await isLocked(directoryIn(home)))) return null;
  return readJson(join(directoryIn(home), 'running.json')) as RunningUp | null;
}
