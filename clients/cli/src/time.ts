/** In this machine's zone, as `2026-01-31 14:00:05` whatever the locale. */
export function localTime(iso: string): string {
  return new Date(iso).toLocaleString('sv');
}
