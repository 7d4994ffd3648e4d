import { showPath, type FileEntry } from '@ptyline/protocol';
import { localTime } from '../time.ts';

const KINDS = { file: '-', directory: 'd', symlink: 'l', other: '?' };

/** As ls -l has it. */
function modeText({ kind, mode }: Pick<FileEntry, 'kind' | 'mode'>): string {
  const triples = (['s', 's', 't'] as const).map((special, index) => {
    const bits = mode >> (6 - 3 * index);
    const marked = mode & (0o4000 >> index);
    const last = marked ? (bits & 1 ? special : special.toUpperCase()) : bits & 1 ? 'x' : '-';
    return `${bits & 4 ? 'r' : '-'}${bits & 2 ? 'w' : '-'}${last}`;
  });
  return KINDS[kind] + triples.join('');
}

export function linesOf(entries: FileEntry[], long: boolean): string[] {
  const width = entries.reduce((most, { size }) => Math.max(most, String(size).length), 0);
  return entries.map((entry) => {
    const name = showPath(entry.name) + (entry.kind === 'directory' ? '/' : '');
    if (!long) return name;
    const link = entry.link ? ` -> ${showPath(entry.link.target)}` : '';
    return `${modeText(entry)}  ${String(entry.size).padStart(width)}  ${localTime(entry.modifiedAt).slice(0, -3)}  ${name}${link}`;
  });
}
