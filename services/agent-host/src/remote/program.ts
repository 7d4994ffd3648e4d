import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { describeTarget, runOf, type SshDial, type Vouched } from '@ptyline/protocol';
import type { Variables } from '../launch.ts';
import type { Place, Program, Start } from '../program.ts';
import { Ledger, newRun } from '../runs/ledger.ts';
import type { Command } from '../ssh/program.ts';
import type { Errand } from './bootstrap.ts';
import { dialler } from './dialler.ts';
import { FILES } from './files.ts';
import type { StoredSsh } from './remote.ts';
import type { RunErrand } from './runner.ts';

/** What a program on an SSH server has beside a local one. */
export interface RemoteProgram {
  ssh: StoredSsh;
  name: string;
  cwd: string;
  /** Into the session's directory, before its holder starts. */
  write(): void;
}

export function planSession(
  input: Start,
  place: Place,
  dial: SshDial,
  dials: [Command, Command],
  orHome: boolean,
): Program {
  const { command, cwd, env } = input;
  const errand: Errand = { ...secrets(), command, cwd, orHome, env };
  const script = join(place.directory, FILES.dialler);
  return plan(input, place, errand.secret, ['/bin/sh', script], dials[0].env, {
    ssh: { ...named(dial), stage: 'dialling', nonce: errand.nonce },
    name: dial.name.slice(0, 56),
    cwd: cwd ?? '~',
    write() {
      writeErrand(place, errand);
      writeFileSync(script, dialler(place.directory, errand.nonce, ...dials, command), { mode: 0o600 });
    },
  });
}

/** The run is in the ledger before its runner starts, so a later host finds both. */
export function planRun(
  input: Start,
  place: Place,
  { dial, stdin, stdinOpen }: { dial: SshDial } & Pick<RunErrand, 'stdin' | 'stdinOpen'>,
  { file, args, env }: Command,
  actor: Vouched,
): Program {
  const [command = ''] = input.command;
  const errand: RunErrand = { ...secrets(), command, stdin, stdinOpen, ssh: { file, args } };
  const runner = [process.execPath, join(dirname(place.holderScript), 'runner.cjs'), place.directory];
  return plan(input, place, errand.secret, runner, env, {
    ssh: { ...named(dial), stage: 'arrived', run: true },
    name: `${dial.name.slice(0, 48)}-run-${place.id.slice(-6)}`,
    cwd: '~',
    write() {
      writeErrand(place, errand);
      const ledger = new Ledger(place.directory);
      const run = newRun({
        runId: runOf(place.id),
        key: null,
        digest: null,
        command,
        actor,
        cwd: '~',
        elsewhere: false,
      });
      ledger.change({ run: { ...run, accepted: true } });
      ledger.save();
    },
  });
}

function plan(
  { command, term, cols, rows, env: given }: Start,
  { settings: { spoolBytes, strict } }: Place,
  secret: string,
  [file = '', ...args]: string[],
  env: Variables,
  remote: RemoteProgram,
): Program {
  const launch = { file, args, cwd: homedir(), env: { ...env, TERM: term }, cols, rows, secret, spoolBytes, strict };
  return { command, injection: null, launch, origin: { cwd: remote.cwd, env: given }, remote };
}

function named(dial: SshDial): Pick<StoredSsh, 'id' | 'name' | 'target'> {
  return { id: dial.id, name: dial.name, target: describeTarget(dial) };
}

function secrets(): Pick<Errand, 'secret' | 'nonce'> {
  return { secret: randomBytes(16).toString('hex'), nonce: randomBytes(8).toString('hex') };
}

function writeErrand({ directory }: Place, errand: Errand | RunErrand): void {
  const path = join(directory, FILES.errand);
  mkdirSync(dirname(path), { mode: 0o700 });
  writeFileSync(path, JSON.stringify(errand), { mode: 0o600 });
}
