import { posix } from 'node:path';
import { failedWith, Failure } from '../failures.ts';
import type { SftpChannel } from './channel.ts';
import { ANSWER, ASK } from './packets.ts';

const READ_ONLY = 1n;
/** A disk refuses writes a little before its last block is gone. */
const NEARLY_NOTHING = 1024n * 1024n;

export interface Act {
  /** What was to be changed. */
  path: string;
  /** That name had to be free. */
  makes?: boolean;
  /** For a rename or a link. */
  from?: string;
  /** A full disk would not have stopped it. */
  frees?: boolean;
}

/** For `catch`: gives null for a refusal, and lets a dropped link through. */
function unanswered(error: unknown): null {
  if (error instanceof Failure) return null;
  throw error;
}

async function fileSystemOf(channel: SftpChannel, path: string) {
  if (!channel.extensions.has('statvfs@openssh.com')) return null;
  const request = ['statvfs@openssh.com', posix.dirname(path)];
  const fields = await channel.ask(ASK.extended, request, ANSWER.extended).catch(unanswered);
  if (!fields) return null;
  const [, blockSize = 0n, blocks, , available = 0n, inodes, , freeInodes, id, flags = 0n] = Array.from(
    { length: 10 },
    () => fields.long(),
  );
  return {
    // Some file systems have no id, and then only their size tells them apart.
    id: id ? String(id) : `${blocks} ${inodes}`,
    readOnly: (flags & READ_ONLY) !== 0n,
    full: (blocks !== 0n && available * blockSize < NEARLY_NOTHING) || (inodes !== 0n && freeInodes === 0n),
  };
}

/** Version 3 says "Failure" for a name that is taken, a full or read-only disk, and more. This looks for which. */
export async function causeOf(channel: SftpChannel, error: unknown, act: Act): Promise<unknown> {
  if (!(error instanceof Failure) || !failedWith(error, 'FAILURE')) return error;
  const [taken, here, there] = await Promise.all([
    act.makes && channel.ask(ASK.lstat, [act.path], ANSWER.attrs).catch(unanswered),
    fileSystemOf(channel, act.path),
    act.from === undefined ? null : fileSystemOf(channel, act.from),
  ]);
  if (taken) return new Failure('EEXIST');
  if (here?.readOnly) return new Failure('EROFS');
  if (here && there && here.id !== there.id) return new Failure('EXDEV');
  if (act.frees) return new Failure('FAILURE', `${error.message}. It may be in use, or not empty`);
  if (here?.full) return new Failure('ENOSPC');
  const crossing = act.from === undefined || here ? '' : ', or be another file system';
  return new Failure(
    'FAILURE',
    `${error.message}. Its disk may be ${here ? 'over a quota' : 'full or read-only'}${crossing}`,
  );
}
