import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from './session.ts';

/** Between HUP and TERM, and KILL. */
const GRACE = 2000;

/** Ends a session's program and everything in its process group. */
export async function terminate(session: Session): Promise<void> {
  const { pid } = session.stored;
  if (!session.alive || !pid) return;
  const graceEnds = performance.now() + GRACE;
  for (const signal of ['SIGHUP', 'SIGTERM', 'SIGCONT'] as const) signalGroup(pid, signal);
  await session.stream.until(() => !session.alive, GRACE);
  while (signalGroup(pid, 0) && performance.now() < graceEnds) await sleep(20);
  signalGroup(pid, 'SIGKILL');
  await session.stream.until(() => !session.alive, GRACE);
}

/** False if the group is gone. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
