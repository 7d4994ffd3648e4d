import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Parsed } from '@ptyline/protocol';
import type { Environment } from '@ptyline/system';
import type { Launch } from './holder/protocol.ts';
import {
  checkExecutable,
  inheritable,
  loginOrigin,
  problemWith,
  resolveDirectory,
  type Origin,
  type Variables,
} from './launch.ts';
import type { RemoteProgram } from './remote/program.ts';
import type { Settings } from './settings.ts';
import { inject, SWITCH, type Injection } from './shell/injection.ts';

export type Start = Omit<Parsed<'session.start'>, 'host' | 'workspace' | 'ticket' | 'replace'>;

/** The session that is to be, and its host. */
export interface Place {
  id: string;
  directory: string;
  socket: string;
  holderScript: string;
  env: Environment;
  settings: Settings;
}

export interface Program {
  /** As people know it, without the shell integration. */
  command: string[];
  injection: Injection | null;
  launch: Launch;
  /** What a restart begins from. */
  origin: Origin;
  remote?: RemoteProgram;
}

/** Works out what a holder is to run, and refuses what it could not. `caller` is set if they are on this machine. */
export function planProgram(input: Start, caller: Origin | undefined, place: Place): Program {
  const origin = caller ?? loginOrigin(place.env);
  const shell = origin.env.SHELL || '/bin/sh';
  const command = input.command.length > 0 ? input.command : caller ? [shell] : [shell, '-l'];
  const [file = ''] = command;
  const cwd = resolveDirectory(origin.cwd, input.cwd);
  const switched: Variables = origin.env[SWITCH] ? { [SWITCH]: origin.env[SWITCH] } : {};
  const given = { COLORTERM: 'truecolor', ...inheritable(origin.env), ...switched, TERM: input.term, ...input.env };
  const env = { ...given, PWD: cwd, PTYLINE_SESSION_ID: place.id, PTYLINE_SESSION_SOCKET: place.socket };
  checkExecutable(file, { cwd, env });
  const secret = randomBytes(16).toString('hex');
  const injection = inject(command, { cwd, env }, place.directory, secret);
  const launch = {
    file,
    args: (injection?.command ?? command).slice(1),
    cwd,
    env: injection?.env ?? env,
    umask: origin.umask,
    cols: input.cols,
    rows: input.rows,
    secret,
    spoolBytes: place.settings.spoolBytes,
    strict: place.settings.strict,
  };
  return { command, injection, launch, origin: { ...origin, env: given } };
}

/** Null if `last` is gone, or if the command names a file by a path from the directory that it started in. */
export function directoryToResume({ command, cwd }: { command: string[]; cwd: string }, last: string): string | null {
  const relative = command.some((word) => !word.startsWith('/') && existsSync(join(cwd, word)));
  return relative || problemWith(last, 'directory') ? null : last;
}
