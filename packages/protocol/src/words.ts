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
