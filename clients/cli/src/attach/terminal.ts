import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { LIMITS } from '@ptyline/protocol';
import { writeAtOnce } from '@ptyline/system';
import type { Size } from '@ptyline/terminal';

const { stdin, stdout } = process;
const SAVE_TITLE = '\x1b[22;0t';
const RESTORE_TITLE = '\x1b[23;0t';

/** Null where the output is not a terminal, or one that does not know its size. */
export function terminalSize(): Size | null {
  return stdout.isTTY && stdout.columns > 0 && stdout.rows > 0 ? { cols: stdout.columns, rows: stdout.rows } : null;
}

export function withinLimits({ cols, rows }: Size): Size {
  const clamp = (value: number, { min, max }: { min: number; max: number }): number =>
    Math.min(max, Math.max(min, value));
  return { cols: clamp(cols, LIMITS.cols), rows: clamp(rows, LIMITS.rows) };
}

export function write(text: string): void | Promise<void> {
  if (stdout.isTTY) return writeAtOnce(stdout, Buffer.from(text));
  if (!stdout.write(text)) return once(stdout, 'drain').then(() => undefined);
}

/** Makes the terminal raw. Returns the way to put it back, which also runs if the process ends in any other way. */
export function takeTerminal(lastWords: () => string): () => void {
  if (stdin.isTTY) {
    stdin.setRawMode(true);
    // Node's raw mode still turns LF into CR LF. Leaving raw mode restores this too.
    spawnSync('stty', ['-opost'], {
      stdio: ['inherit', 'ignore', 'ignore'],
      env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
    });
  }
  if (stdout.isTTY) stdout.write(SAVE_TITLE);
  const restore = (): void => {
    process.off('exit', restore);
    stdout.write(lastWords() + (stdout.isTTY ? RESTORE_TITLE : ''));
    if (stdin.isTTY) stdin.setRawMode(false);
    stdin.pause();
  };
  process.on('exit', restore);
  return restore;
}
