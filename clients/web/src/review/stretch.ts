import { PtylineError } from '@ptyline/protocol';
import { describeClock } from '@ptyline/recording';

/** To the millisecond, as in 1:02.500. */
export function writeClock(ms: number): string {
  return `${describeClock(ms)}.${String(Math.max(0, Math.floor(ms)) % 1000).padStart(3, '0')}`;
}

/** Milliseconds for `75`, `1:15`, `1:15.5` or `2:01:15`. */
export function readClock(text: string): number {
  const clock = text.trim().replace(',', '.');
  if (!/^(\d{1,5}:){0,2}\d{1,8}(\.\d+)?$/.test(clock))
    throw new PtylineError(
      'invalid_input',
      `"${text}" is not a time on the player's clock. Write it like 1:15 or 2:01:15.5.`,
    );
  return Math.round(1000 * clock.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0));
}
