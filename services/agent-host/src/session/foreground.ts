import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** The process group that has the terminal of the process `pid`; null if that process is gone. */
export function foregroundGroup(pid: number): number | null {
  try {
    const group =
      process.platform === 'linux'
        ? readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ').at(-1)?.split(' ')[5]
        : execFileSync('ps', ['-o', 'tpgid=', '-p', String(pid)]).toString();
    return Number(group) > 0 ? Number(group) : null;
  } catch {
    return null;
  }
}
