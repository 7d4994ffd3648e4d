import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { PtylineError, Sender, showPath, type Sendable, type Sha256 } from '@ptyline/protocol';
import type { UploadEntry } from './transfers.ts';

/** Hashing this much holds a page up for a few milliseconds. */
const SLICE = 256 * 1024;

/** WebCrypto hashes only what is whole in memory, and only over HTTPS. */
function newHash(): Sha256 {
  const hash = sha256.create();
  return { update: (bytes) => hash.update(bytes), hex: () => bytesToHex(hash.clone().digest()) };
}

export function sendBlobs(name: string, entries: UploadEntry[]): Sender {
  const sendable = ({ path, blob }: UploadEntry): Sendable =>
    blob
      ? {
          ...{ kind: 'file', path, size: blob.size, modified: (blob as { lastModified?: number }).lastModified },
          read: ({ offset, length = blob.size }) => slicesOf(blob.slice(offset, offset + length), path || name),
        }
      : { kind: 'directory', path };
  return new Sender(name, entries.map(sendable).values(), newHash);
}

async function* slicesOf(blob: Blob, path: string): AsyncGenerator<Uint8Array> {
  try {
    for (let at = 0; at < blob.size; at += SLICE) yield new Uint8Array(await blob.slice(at, at + SLICE).arrayBuffer());
  } catch {
    const cause = 'it has changed or gone since it was chosen, or may not be read';
    throw new PtylineError('conflict', `Cannot read ${showPath(path)}: ${cause}.`);
  }
}
