import { formatSshAddress } from './ssh-address.ts';
import type { SshDial } from './ssh.ts';

/** As in "deploy@db1:2222 via bastion". */
export function describeTarget(dial: Pick<SshDial, 'target' | 'user' | 'port' | 'jump'>): string {
  return `${formatSshAddress(dial)}${dial.jump ? ` via ${dial.jump}` : ''}`;
}

/** The handle of the one run in an `ssh.run`'s session. */
export function runOf(sessionId: string): string {
  return `r${sessionId.slice(1)}_ssh`;
}

export function isOverSsh(runId: string): boolean {
  return runId.endsWith('_ssh');
}
