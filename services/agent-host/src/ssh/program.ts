import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PtylineError } from '@ptyline/protocol';
import { checkExecutable, type Variables } from '../launch.ts';

/** From 8.5 on, ssh marks a server's own prompts. 8.7 brought some of the settings that are overridden. */
const OLDEST = { major: 8, minor: 7 };
const PATIENCE = 10_000;
const MOST_OUTPUT = 256 * 1024;

export interface Command {
  file: string;
  args: string[];
  env: Variables;
}

export interface Ran {
  /** Null if it ended by a signal. */
  code: number | null;
  late: boolean;
  stdout: string;
  stderr: string;
}

/** Runs ssh with no terminal. If it is late, it is killed with its jumps. `log` is a descriptor for all that it prints. */
export async function run({ file, args, env }: Command, timeout = PATIENCE, log?: number): Promise<Ran> {
  const child = spawn(file, args, { env, detached: true, stdio: ['ignore', log ?? 'pipe', log ?? 'pipe'] });
  const ran = { late: false, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name]?.setEncoding('utf8').on('data', (text: string) => (ran[name] = (ran[name] + text).slice(-MOST_OUTPUT)));
  const timer = setTimeout(() => {
    ran.late = true;
    if (child.pid) kill(-child.pid);
    child.stdout?.destroy();
    child.stderr?.destroy();
  }, timeout);
  const [code] = (await once(child, 'close').finally(() => clearTimeout(timer))) as [number | null];
  return { ...ran, code };
}

export function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

/** The path of the system's OpenSSH client. */
export async function findSsh(env: Variables): Promise<string> {
  const needed = `OpenSSH ${OLDEST.major}.${OLDEST.minor} or later`;
  let file: string;
  try {
    file = checkExecutable('ssh', { cwd: '/', env });
  } catch {
    throw new PtylineError('ssh_failed', `The host has no ssh on its PATH. Install ${needed} there (openssh-client).`);
  }
  const { stderr } = await run({ file, args: ['-V'], env });
  const [version = 'not OpenSSH', major = 0, minor = 0] = /OpenSSH_(\d+)\.(\d+)/.exec(stderr) ?? [];
  if (Number(major) > OLDEST.major || (Number(major) === OLDEST.major && Number(minor) >= OLDEST.minor)) return file;
  throw new PtylineError('ssh_failed', `The host's ${file} is ${version}. Install ${needed} there.`);
}
