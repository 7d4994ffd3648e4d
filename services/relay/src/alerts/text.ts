import { inert } from '@ptyline/terminal';

/** Text with its lines kept and every other control shown as an escape, cut to `most` UTF-16 units. */
export function shown(text: string, most = Infinity): string {
  const lines = text.replaceAll('\t', ' ').split(/\r?\n/).map(inert).join('\n');
  // Encoding replaces half a character, which JSON would spell out in six bytes.
  return Buffer.from(
    lines.length > most ? `${lines.slice(0, most - 1).replace(/\p{Surrogate}$/u, '')}…` : lines,
  ).toString();
}
