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
