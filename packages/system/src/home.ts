import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { PtylineError } from '@ptyline/protocol';

/** The mode bit of a directory that everyone shares, such as /tmp. */
const STICKY = 0o1000;

export type Environment = Record<string, string | undefined>;

/** Where things are in PTYLINE_HOME. */
export interface Home {
  root: string;
  login: string;
  /** The logins of the agents that were set up on this machine. */
  agents: string;
  host: string;
  hostSocket: string;
  hostLog: string;
  enrolment: string;
  relay: string;
}

export function openHome(env: Environment): Home {
  const root = resolve((env.PTYLINE_HOME || '~/.ptyline').replace(/^~(?=\/|$)/, homedir));
  try {
    mkdirSync(root, { recursive: true, mode: 0o700 });
    if (statSync(root).mode & STICKY) throw new Error('it is a shared directory');
    // The host's socket is guarded by this mode alone.
    chmodSync(root, 0o700);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOSPC' || code === 'EDQUOT') throw error;
    throw new PtylineError(
      'invalid_input',
      `Cannot keep ptyline's state in ${root} (${message}). Set PTYLINE_HOME to a directory of your own.`,
    );
  }
  const host = join(root, 'host');
  return {
    root,
    host,
    login: join(root, 'login.json'),
    agents: join(root, 'agents'),
    hostSocket: join(root, 'host.sock'),
    hostLog: join(root, 'host.log'),
    enrolment: join(host, 'enrolment.json'),
    relay: join(root, 'relay'),
  };
}

/** The OS user. A container may run under a uid that has no passwd entry. */
export function osUser(env: Environment): { name: string; shell: string } {
  try {
    const { username, shell } = userInfo();
    return { name: username, shell: env.SHELL || shell || '/bin/sh' };
  } catch {
    return { name: env.USER || 'user', shell: env.SHELL || '/bin/sh' };
  }
}

/** The nearest valid ptyline name to a user's, a machine's or a program's. */
export function toName(text: string, fallback: string): string {
  return (
    text
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[.-]+/, '')
      .slice(0, 48) || fallback
  );
}
