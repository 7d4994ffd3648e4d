import { accessSync, closeSync, constants, openSync, readSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { PtylineError } from '@ptyline/protocol';
import { osUser, type Environment } from '@ptyline/system';

export type Variables = Record<string, string>;

/** A directory and an environment to start from. */
export interface Origin {
  cwd: string;
  env: Variables;
  umask?: number | undefined;
}

/** ptyline's own settings and tokens, and what describes the caller's terminal instead of the session's. */
const NOT_INHERITED =
  /^(PTYLINE_|(DATABASE_URL|REDIS_URL|NODE_CHANNEL_\w+|TMUX|TMUX_PANE|STY|WINDOW|WINDOWID|TERMCAP|COLUMNS|LINES|TERM_PROGRAM|TERM_PROGRAM_VERSION|TERM_SESSION_ID|VTE_VERSION|KITTY_WINDOW_ID)$)/;
const FROM_HOST = /^(PATH|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|XDG_RUNTIME_DIR)$/;

/** What a login would give: the home directory, and little of the host's own environment. */
export function loginOrigin(hostEnv: Environment): Origin {
  const { name, shell } = osUser(hostEnv);
  const kept = Object.entries(hostEnv).filter(
    (entry): entry is [string, string] => FROM_HOST.test(entry[0]) && Boolean(entry[1]),
  );
  const defaults = {
    PATH: '/usr/local/bin:/usr/bin:/bin',
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
  };
  return {
    cwd: homedir(),
    env: { ...defaults, ...Object.fromEntries(kept), HOME: homedir(), USER: name, LOGNAME: name, SHELL: shell },
  };
}

export function inheritable(env: Variables): Variables {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !NOT_INHERITED.test(name)));
}

export function resolveDirectory(base: string, cwd: string | undefined): string {
  const directory = resolve(base, cwd?.replace(/^~(?=\/|$)/, homedir) ?? '.');
  const problem = problemWith(directory, 'directory');
  if (problem) throw new PtylineError('cannot_execute', `Cannot start in ${directory}: ${problem}.`);
  return directory;
}

/** Gives its path. A failed exec looks like a program that exited with 1, so its causes are looked for first. */
export function checkExecutable(file: string, { cwd, env }: Origin): string {
  const candidates = file.includes('/')
    ? [resolve(cwd, file)]
    : (env.PATH ?? '/usr/bin:/bin').split(':').map((directory) => resolve(cwd, directory, file));
  const problems = candidates.map((path) => problemWith(path, 'file'));
  const found = candidates[problems.indexOf(null)];
  const interpreter = found && interpreterOf(found);
  const broken = interpreter && problemWith(resolve(cwd, interpreter), 'file');
  if (found && !broken) return found;
  const why = broken
    ? `its interpreter ${JSON.stringify(interpreter)}: ${broken}`
    : file.includes('/')
      ? problems[0]
      : (problems.find((problem) => problem === 'permission denied') ?? 'command not found');
  throw new PtylineError('cannot_execute', `Cannot execute ${JSON.stringify(file)}: ${why}.`);
}

export function problemWith(path: string, kind: 'file' | 'directory'): string | null {
  try {
    if (statSync(path).isDirectory() !== (kind === 'directory'))
      return kind === 'file' ? 'it is a directory' : 'not a directory';
    accessSync(path, constants.X_OK);
    return null;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EACCES' ? 'permission denied' : `no such ${kind}`;
  }
}

function interpreterOf(path: string): string | undefined {
  const head = Buffer.alloc(256);
  try {
    const fd = openSync(path, 'r');
    readSync(fd, head);
    closeSync(fd);
  } catch {
    // A binary may be executable and not readable.
  }
  return /^#![ \t]*([^ \t\n\0]+)/.exec(head.toString())?.[1];
}
