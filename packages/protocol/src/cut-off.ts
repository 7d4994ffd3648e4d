import type { HostSession } from './schemas.ts';

/** What a shutdown sends. A shell that passes one on exits with 128 and its number. */
const SHUTDOWN = { SIGHUP: 129, SIGKILL: 137, SIGTERM: 143 };

/** True for a session that was ended from outside, as by a reboot, and whose program therefore did not finish. */
export function wasCutOff({
  state,
  signal,
  exitCode,
  ssh,
}: Pick<HostSession, 'state' | 'signal' | 'exitCode' | 'ssh'>): boolean {
  if (ssh?.dropped) return true;
  return state === 'lost' || Object.entries(SHUTDOWN).some(([name, code]) => signal === name || exitCode === code);
}
