import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PtylineError } from '@ptyline/protocol';
import { isListening, listenOn } from './sockets.ts';

/** Taking a lock takes milliseconds, so an older claim was left by a process that died taking it. */
const STALE_CLAIM = 5000;
/** The process that has the lock may be just shutting down. */
const HANDOVER = 1000;

/**
 * Holds a directory until this process ends, however it ends. The lock is a listening socket, because Node has no
 * flock and a pid can be reused.
 */
export async function lockDirectory(directory: string, what: string): Promise<void> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const [lock, claim, pidFile] = [join(directory, 'lock'), join(directory, 'lock.claim'), join(directory, 'pid')];
  while (!mkdirSync(claim, { recursive: true })) {
    if (Date.now() - (statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > STALE_CLAIM)
      rmSync(claim, { recursive: true, force: true });
    await sleep(20);
  }
  try {
    for (const giveUp = performance.now() + HANDOVER; await isListening(lock); await sleep(50)) {
      if (performance.now() < giveUp) continue;
      const pid = readFileSync(pidFile, 'utf8');
      throw new PtylineError(
        'conflict',
        `Another ${what} (pid ${pid}) is already using ${directory}. Stop it first, or set another PTYLINE_HOME.`,
      );
    }
    rmSync(lock, { force: true });
    writeFileSync(pidFile, String(process.pid));
    await listenOn(createServer((socket) => socket.destroy()).unref(), lock);
  } finally {
    rmSync(claim, { recursive: true, force: true });
  }
}

export function isLocked(directory: string): Promise<boolean> {
  return isListening(join(directory, 'lock'));
}
