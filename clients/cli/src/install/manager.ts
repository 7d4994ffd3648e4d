import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { PtylineError, shellWords } from '@ptyline/protocol';
import type { Environment, Home } from '@ptyline/system';
import type { Variables } from '../launch/flags.ts';
import type { Kind } from './record.ts';

/** What a unit runs. Anyone may be able to read it, so it has no secret. */
export interface Job {
  description: string;
  command: [string, ...string[]];
  env: Variables;
}

/** One service of the user's own systemd or launchd. */
export interface Manager {
  name: string;
  file: string;
  /** Commands for a person. */
  hints: { restart: string; logs: string };
  render(job: Job): string;
  /** Why it cannot be used, and what to do; null if it can. */
  problem(): Promise<string | null>;
  /** Enables the file as it is now, and starts or restarts the service. */
  start(): Promise<void>;
  /** Stops and disables it. `remove` deletes its file. */
  stop(remove: () => void): Promise<void>;
  isRunning(): Promise<boolean>;
}

export interface Outcome {
  ok: boolean;
  /** The program is not installed. */
  missing: boolean;
  stdout: string;
  /** What went wrong. */
  said: string;
}

/** Seconds that a manager gives the service to stop. `up` takes at most 8 for each of its two processes. */
export const STOP_SECONDS = 30;
const TOOL_TIMEOUT = 2 * STOP_SECONDS * 1000;

export function runTool([file = '', ...args]: string[], env: Environment, timeout = TOOL_TIMEOUT): Promise<Outcome> {
  return new Promise((resolve) => {
    execFile(file, args, { env, timeout, killSignal: 'SIGKILL' }, (error, stdout, stderr) => {
      const missing = error?.code === 'ENOENT';
      const silence = missing ? `there is no ${file}` : error?.killed ? 'no answer' : `exit code ${error?.code}`;
      resolve({ ok: !error, missing, stdout: stdout.trim(), said: stderr.trim().replace(/\.$/, '') || silence });
    }).stdin?.end();
  });
}

export async function mustRun(command: string[], env: Environment): Promise<void> {
  const { ok, said } = await runTool(command, env);
  if (!ok) throw new PtylineError('cannot_execute', `"${shellWords(command)}" failed: ${said}.`);
}

/** Each home has a service of its own. */
export function serviceName(kind: Kind, { root }: Home): string {
  const usual = root === join(homedir(), '.ptyline');
  const suffix = usual ? '' : `-${createHash('sha256').update(root).digest('hex').slice(0, 8)}`;
  return `ptyline${kind === 'host' ? '-host' : ''}${suffix}`;
}
