import { COPY_ADVICE, PtylineError, showPath, type ErrorCode } from '@ptyline/protocol';

/** By errno name, and by a few names of our own. */
const CAUSES: Record<string, [ErrorCode, string]> = {
  ENOENT: ['not_found', 'no such file or directory'],
  EACCES: ['forbidden', 'permission denied'],
  EPERM: ['forbidden', 'permission denied'],
  EROFS: ['forbidden', 'the disk is read-only'],
  EEXIST: ['conflict', 'it already exists'],
  TAKEN: ['conflict', `it already exists. ${COPY_ADVICE.force}`],
  EISDIR: ['conflict', 'it is a directory'],
  ENOTDIR: ['conflict', 'it, or a part of its path, is not a directory'],
  ENOTEMPTY: ['conflict', 'the directory is not empty'],
  ELOOP: ['conflict', 'too many levels of symbolic links, as in a loop'],
  EBUSY: ['conflict', 'it is in use, or is a mount point'],
  EAGAIN: ['conflict', 'it has nothing to read now'],
  EINVAL: ['conflict', 'the disk does not allow that name or that operation'],
  EILSEQ: ['conflict', 'the disk takes only names that are UTF-8'],
  ENOTSUP: ['conflict', 'the disk or its server does not support that'],
  SPECIAL: ['conflict', 'it is a FIFO, a socket or a device, not a regular file'],
  ENAMETOOLONG: ['too_large', 'the name is too long. A name has at most 255 bytes, and a path 4,095'],
  EFBIG: ['too_large', 'the file is too large for that disk'],
  ENOSPC: ['disk_full', 'the disk is full (no space left). Free some space and try again'],
  EDQUOT: ['disk_full', 'the disk quota is used up. Free some space and try again'],
  EMFILE: ['busy', 'too many files are open. Try again'],
  EIO: ['conflict', 'the disk reported an input/output error'],
};

/** A cause that does not yet say what was being done. */
export class Failure extends Error {
  readonly code: string;

  constructor(code: string, message = code) {
    super(message);
    this.code = code;
  }
}

export function refusal(code: ErrorCode, why: string): Failure {
  return new Failure(`refused:${code}`, why);
}

export function failedWith(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** For `catch`: gives null in place of these failures. */
export const unless =
  (...codes: string[]) =>
  (error: unknown): null => {
    if (failedWith(error, ...codes)) return null;
    throw error;
  };

/** For `catch`, where tidying up must not hide the failure that led to it. */
export const ignore = (): null => null;

/** An error that names the act, the path and the cause. One that already does, or is about the link, is left alone. */
export function explain(error: unknown, act: string, path: string, to?: string): unknown {
  if (error instanceof PtylineError || !(error instanceof Error) || !('code' in error)) return error;
  const [name = '', refused = 'conflict'] = String(error.code).split(':');
  const [code, cause] = CAUSES[name] ?? [refused as ErrorCode, error instanceof Failure ? error.message : name];
  const what = `${showPath(path)}${to === undefined ? '' : ` to ${showPath(to)}`}`;
  const hint = name === 'ENOENT' && /[*?]/.test(path) ? ' ptyline expands no wildcard.' : '';
  return new PtylineError(code, `Cannot ${act} ${what}: ${cause}.${hint}`);
}

export async function attempt<T>(act: string, path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw explain(error, act, path);
  }
}
