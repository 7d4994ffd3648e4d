import { setFlagsFromString } from 'node:v8';

/**
 * For a process that passes keystrokes on. Node 20 optimises a function only after thousands of calls, which typing
 * takes hours to make; this brings it to some hundreds, and takes about a tenth off an echo. With less, so much is
 * compiled at once that the first keys wait for a processor. Later versions lack the flag. A value given to Node stands.
 */
export function optimiseEarly(): void {
  const given = process.execArgv.some((flag) => flag.startsWith('--interrupt-budget='));
  if (!given && process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=8000');
}
