import { createReadStream, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { formatBytes, PtylineError } from '@ptyline/protocol';
import { isArchive, readArchive, type Archive } from '@ptyline/system';
import { cannot, writeWhole } from '../exchange/saving.ts';
import { usage } from '../invocation.ts';

export type Saved = Archive & { bytes: number };

/** A backup may take the place of an earlier one or of an empty file, and of nothing else. */
export async function mustBeFree(path: string): Promise<void> {
  if (path === '-' || path === '' || path.endsWith('/')) throw usage('Name a file for the backup.');
  const existing = await cannot(
    'write',
    path,
    () => (statSync(dirname(path)), statSync(path, { throwIfNoEntry: false })),
  );
  if (existing && !existing.isFile()) throw usage(`${path} is not a regular file. Name a file for the backup.`);
  if (existing?.size && !(await cannot('read', path, () => isArchive(createReadStream(path)))))
    throw new PtylineError('conflict', `${path} exists and is not a backup. Name another file, or remove it.`);
}

/** The file appears only once it has been read back and found whole. */
export async function saveArchive(
  path: string,
  source: AsyncIterable<Uint8Array>,
  show: (news: string) => void,
): Promise<Saved> {
  async function* counted(): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const part of source) {
      show(`Saved ${formatBytes((bytes += part.length))}`);
      yield part;
    }
    show('Checking it');
  }
  let archive!: Archive;
  const bytes = await writeWhole(path, counted(), async (written) => {
    archive = await readArchive('The backup', createReadStream(written));
  });
  return { ...archive, bytes };
}
