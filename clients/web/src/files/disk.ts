import { downloadPath, type Client } from '@ptyline/client';
import { hasCode, joinPath, PtylineError, showPath, type FileEntry } from '@ptyline/protocol';
import { download } from '../files.ts';
import { splitPath } from './names.ts';
import type { Place } from './place.ts';

export const isFolder = ({ kind, link }: FileEntry): boolean => (link?.kind ?? kind) === 'directory';

/** Null if nothing has that name. */
export function find(client: Client, { ref }: Place, path: string): Promise<FileEntry | null> {
  return client.call('file.stat', { ...ref, path }).catch((error: unknown) => {
    if (hasCode(error, 'not_found')) return null;
    throw error;
  });
}

/** A directory is saved as a ZIP archive. */
export async function save(client: Client, { ref }: Place, path: string, folder: boolean): Promise<void> {
  // A browser would not say why a download was refused.
  await (folder
    ? client.call('file.list', { ...ref, path, limit: 1 })
    : client.call('file.stat', { ...ref, path, readable: true }));
  await download(downloadPath({ ...ref, path }), `${splitPath(path).name || 'root'}${folder ? '.zip' : ''}`);
}

/** `siblings` tell a change of case from a name that is taken, on a disk that ignores case. */
export async function rename(
  client: Client,
  place: Place,
  path: string,
  name: string,
  siblings: FileEntry[],
): Promise<void> {
  const { directory, name: old } = splitPath(path);
  if (name === old) return;
  const to = joinPath(directory, name);
  // Onto a directory's name, `file.move` would move it inside.
  const taken =
    name.toLowerCase() === old.toLowerCase()
      ? siblings.some((each) => each.name === name)
      : await find(client, place, to);
  if (taken) throw new PtylineError('conflict', `${showPath(name)} already exists. Choose another name.`);
  await client.call('file.move', { ...place.ref, path, to });
}
