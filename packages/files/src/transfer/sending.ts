import { createHash } from 'node:crypto';
import {
  joinPath,
  PtylineError,
  Sender,
  showPath,
  type Sendable,
  type SendableFile,
  type Sha256,
} from '@ptyline/protocol';
import type { Disk } from '../disk.ts';
import type { Stat } from '../volume.ts';
import { isPartial } from './partials.ts';

export function newSha256(): Sha256 {
  const hash = createHash('sha256');
  return { update: (bytes) => hash.update(bytes), hex: () => hash.copy().digest('hex') };
}

/** The sending end for a path of a disk. Of symlinks, only the path itself is followed. */
export async function sendFrom(disk: Disk, { path, recursive }: { path: string; recursive: boolean }): Promise<Sender> {
  const root = await disk.stat(path, { follow: true });
  if (root.kind === 'directory' && !recursive)
    throw new PtylineError('conflict', `${showPath(root.path)} is a directory. Copy it with: ptyline cp -r`);
  return new Sender(root.path, entriesOf(disk, root.path, recursive), newSha256);
}

async function* entriesOf(disk: Disk, root: string, recursive: boolean): AsyncGenerator<Sendable> {
  for await (const entry of disk.walk(root)) {
    const { path } = entry;
    if (path !== '' && !recursive) return;
    if (entry.kind === 'skipped') yield { kind: 'skipped', path, error: entry.error.toJSON() };
    else if (entry.kind === 'symlink') yield { kind: 'symlink', path, target: entry.target };
    else if (entry.kind === 'directory') yield { kind: 'directory', path, mode: entry.mode, modified: entry.modified };
    else if (!isPartial(path)) yield { ...entry, look: watcher(disk, joinPath(root, path), entry) };
  }
}

function watcher(disk: Disk, path: string, listed: Stat): NonNullable<SendableFile['look']> {
  let last = listed;
  return async () => {
    const [before, now] = [last, await disk.find(path)];
    if (!now) return { size: before.size, since: 'replaced' };
    last = now;
    const written = now.size !== before.size || now.modified !== before.modified;
    return { size: now.size, since: now.id !== before.id ? 'replaced' : written ? 'written' : null };
  };
}
