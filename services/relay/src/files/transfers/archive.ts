import { inSteps, isFileName, showPath, TRANSFER, type TransferEntry, type TransferSource } from '@ptyline/protocol';
import { makeZip } from 'client-zip';
import { Contents } from './contents.ts';

const LEFT_OUT = 'ptyline-left-out.txt';
/** The times that ZIP can hold. */
const [EARLIEST, LATEST] = [Date.UTC(1980, 0, 2), Date.UTC(2107, 0, 1)];

type Member = Parameters<typeof makeZip>[0] extends AsyncIterable<infer T> | Iterable<infer T> ? T : never;

/** Windows takes a backslash for a separator and a colon for a drive, and drops dots and spaces from a name's end. */
function harmless(name: string): string {
  return name.replace(/[\\:\p{Cc}]|^[. ]+$/gu, (found) =>
    Array.from(found, (each) => `%${each.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`).join(''),
  );
}

/** A directory as a ZIP stream, all under `top`. A symlink could lead out of it, so those are only listed, with what failed. */
export async function* archiveOf(
  source: TransferSource,
  entries: TransferEntry[],
  top: string,
): AsyncGenerator<Uint8Array> {
  const leftOut: string[] = [];
  const inside = entries.filter(({ path }) => path === '' || path.split('/').every(isFileName));
  const files = inside.flatMap(({ kind, path }) => (kind === 'file' ? [{ path }] : []));
  for (const wants of inSteps(files, TRANSFER.piece)) await source.want({ wants });
  const contents = new Contents(source);

  async function* members(): AsyncGenerator<Member> {
    for (const entry of inside) {
      if (entry.kind === 'skipped') leftOut.push(entry.error.message);
      else if (entry.kind === 'symlink')
        leftOut.push(`${showPath(entry.path)} is a symlink to ${showPath(entry.target)}`);
      else {
        const name = [top, ...entry.path.split('/').filter(Boolean)].map(harmless).join('/');
        const lastModified = new Date(Math.min(LATEST, Math.max(EARLIEST, entry.modified ?? Date.now())));
        const member = { name, lastModified, mode: (entry.mode ?? 0o755) & 0o777 };
        const failure = entry.kind === 'file' ? await contents.failureOfNext() : null;
        if (failure) leftOut.push(failure.message);
        else yield entry.kind === 'file' ? { ...member, input: contents.next() } : member;
      }
    }
    if (leftOut.length > 0) yield { name: LEFT_OUT, input: `${leftOut.join('\n')}\n` };
  }
  yield* makeZip(members());
}
