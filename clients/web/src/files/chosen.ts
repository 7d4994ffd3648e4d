import type { UploadEntry } from '@ptyline/client';
import { joinPath, PtylineError, showPath } from '@ptyline/protocol';

/** A file of this device, or a folder and all in it. */
export interface Chosen {
  name: string;
  content: Blob | UploadEntry[];
  /** Its name was made up, so another will do without asking. */
  unnamed?: boolean;
}

export type Dropped = File | FileSystemDirectoryEntry;

export function sizeOf({ content }: Chosen): number {
  return Array.isArray(content) ? content.reduce((sum, { blob }) => sum + (blob?.size ?? 0), 0) : content.size;
}

/** From a file input. One that picks a folder gives only the files in it. */
export function fromInput(files: File[]): Chosen[] {
  const [name] = files[0]?.webkitRelativePath.split('/') ?? [];
  if (!name) return files.map((file) => ({ name: file.name, content: file }));
  return [{ name, content: files.map((blob) => ({ path: blob.webkitRelativePath.slice(name.length + 1), blob })) }];
}

export function fromDrop(dropped: Dropped[]): Promise<Chosen[]> {
  return Promise.all(
    dropped.map(async (each) => ({ name: each.name, content: each instanceof File ? each : await walk(each, '') })),
  );
}

/** Browsers call every pasted picture "image.png". */
export function fromPaste(blob: Blob, now = new Date()): Chosen {
  const [, format] = /^image\/([a-z]+)/.exec(blob.type) ?? [];
  if (!format && blob instanceof File) return { name: blob.name, content: blob };
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const stamp = local.slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return { name: `pasted-${stamp}.${format}`, content: blob, unnamed: true };
}

async function walk(
  directory: FileSystemDirectoryEntry,
  path: string,
  found: UploadEntry[] = [],
): Promise<UploadEntry[]> {
  const reader = directory.createReader();
  // A reader gives some entries at a time, and none at the end.
  for (let some; (some = await read<FileSystemEntry[]>(directory, reader.readEntries.bind(reader))).length > 0;)
    for (const entry of some) {
      const own = joinPath(path, entry.name);
      const file = entry as FileSystemFileEntry;
      found.push(entry.isFile ? { path: own, blob: await read<File>(entry, file.file.bind(file)) } : { path: own });
      if (entry.isDirectory) await walk(entry as FileSystemDirectoryEntry, own, found);
    }
  return found;
}

function read<T>(entry: FileSystemEntry, ask: (got: (value: T) => void, failed: () => void) => void): Promise<T> {
  const message = `The browser cannot read ${showPath(entry.fullPath.slice(1))}, so nothing was uploaded. Try: ptyline cp -r`;
  return new Promise((resolve, reject) => ask(resolve, () => reject(new PtylineError('conflict', message))));
}
