import { printable } from '@ptyline/terminal';
import type { Invocation } from './invocation.ts';

/** Runs `work`, which may keep one line of news on a terminal. The line is gone when it ends. */
export async function showProgress<T>(
  { options }: Invocation,
  work: (show: (news: string) => void) => Promise<T>,
): Promise<T> {
  let shown = '';
  const show = (news: string): void => {
    if (news === shown || options.json || !process.stderr.isTTY) return;
    process.stderr.write(`\r${printable((shown = news)).slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  };
  return work(show).finally(() => show(''));
}
