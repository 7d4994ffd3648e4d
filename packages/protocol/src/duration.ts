import { PtylineError } from './errors.ts';

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
type Unit = keyof typeof UNITS;

/** Milliseconds for `500ms`, `30s`, `1.5h` or `1h30m`. A bare number counts in `bareUnit`. */
export function parseDuration(text: string, bareUnit: Unit = 's'): number {
  const compact = text.replace(/\s+/g, '').toLowerCase();
  const withUnit = /^[\d.]+$/.test(compact) ? compact + bareUnit : compact;
  if (!/^((\d+(\.\d+)?|\.\d+)(ms|s|m|h|d))+$/.test(withUnit)) {
    throw new PtylineError('invalid_input', `"${text}" is not a duration. Write it like 500ms, 30s, 15m, 2h or 7d.`);
  }
  let total = 0;
  for (const [, amount, unit] of withUnit.matchAll(/([\d.]+)([a-z]+)/g)) total += Number(amount) * UNITS[unit as Unit];
  return Math.round(total);
}

/** The wait before reconnection attempt `attempt`, from 0. `random` spreads a crowd that was dropped together. */
export function backoff(attempt: number, random: number): number {
  return Math.min(5000, 100 * 1.5 ** attempt) * (0.5 + random / 2);
}
