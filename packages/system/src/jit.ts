import { setFlagsFromString } from 'node:v8';

/**
 * For a process that passes keystrokes on. Node 20 optimises a function only after thousands of calls, which typing
 * takes hours to make; this brings it to some dozens, and takes about a tenth off an echo. Later versions lack the flag.
 */
export function optimiseEarly(): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=1000');
}
