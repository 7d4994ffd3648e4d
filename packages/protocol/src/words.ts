import type { Approval } from './schemas.ts';

/** Why an approval that was denied, has expired or was withdrawn gives nothing. */
export function describeRefused({
  status,
  decidedBy,
  reason,
}: Pick<Approval, 'status' | 'decidedBy' | 'reason'>): string {
  const what =
    status === 'denied' ? `${decidedBy} denied it` : status === 'expired' ? 'It has expired' : 'It was withdrawn';
  return `${what}${reason ? `: ${reason}` : '.'}`;
}

/** Words as a shell would need them typed. */
export function shellWords(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

/** As in "512 B", "3.4 MiB" and "10 GiB". */
export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** JSON that is safe to print, and one line to any reader. Plain JSON leaves DEL, the C1 controls and U+2028 as they are. */
export function inertJson(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, escapeUnit);
}

/** One UTF-16 unit as JSON's escape for it. */
export function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Fields as a URL's query. Those that are not set are left out. */
export function queryString(fields: Record<string, string | number | undefined>): string {
  return Object.entries(fields)
    .flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`]))
    .join('&');
}
