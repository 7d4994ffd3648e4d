import { z } from 'zod';
import { ERROR_STATUS, PtylineError, type ErrorCode } from './errors.ts';
import { LIMITS } from './limits.ts';
import * as s from './schemas.ts';
import { sshDial } from './ssh.ts';

export const FILES = {
  /** Linux's PATH_MAX and NAME_MAX, in bytes. */
  path: 4096,
  name: 255,
  /** Entries in a page of `file.list`: if it is not told, and at most. */
  page: { usual: 1000, most: 2000 },
  /** Entries in one directory, which is sorted in memory. */
  entries: 500_000,
  /** Bytes in one `file.read` if it is not told, and at most in that or a `file.write`. */
  piece: { usual: 64 * 1024, most: LIMITS.callData },
} as const;

/** Absolute, or from the place's home, which `~` and the empty path name too. file-names.ts says how it holds bytes. */
export const filePath = s.text(FILES.path).refine((path) => !/\p{Cs}/u.test(path), 'must not have half a character');

export const fileEntry = z.object({
  name: filePath,
  /** `other` is a FIFO, a socket, a device, or in a listing what could not be looked at. */
  kind: z.enum(['file', 'directory', 'symlink', 'other']),
  size: s.count,
  /** The permission bits, as chmod takes them. */
  mode: z.int().min(0).max(0o7777),
  modifiedAt: s.time,
  /** Of a symlink: its text, and the kind of what it leads to, or null if it leads nowhere. */
  link: z.object({ target: filePath, kind: z.enum(['file', 'directory', 'other']).nullable() }).nullable(),
});
export type FileEntry = z.infer<typeof fileEntry>;
export type FileKind = FileEntry['kind'];

const one = z.object({ path: filePath });
const force = z.boolean().default(false);
const sha256 = z.string().regex(/^[\da-f]{64}$/);
const errorCode = z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]);
const encoding = z.enum(['utf8', 'base64']);

/** How two refusals end. The web app has buttons for these, and leaves them out. */
export const COPY_ADVICE = {
  force: 'Replace it with --force',
  repeat: 'Repeat the copy to go on from where it stopped',
};

/** What each `file.*` method takes besides its place, and what it gives. A `path` that it gives is absolute. */
export const FILE_SHAPES = {
  stat: {
    input: one.extend({ follow: z.boolean().default(false), readable: z.boolean().default(false) }),
    output: fileEntry.extend(one.shape),
  },
  list: {
    input: z.object({
      path: filePath.default(''),
      /** The `next` of the page before. */
      after: filePath.optional(),
      /** A path that is no directory gives its own entry, as with ls. */
      orItself: z.boolean().default(false),
      limit: z.int().min(1).max(FILES.page.most).default(FILES.page.usual),
    }),
    output: one.extend({
      home: filePath,
      entries: z.array(fileEntry).max(FILES.page.most),
      total: s.count,
      next: filePath.nullable(),
    }),
  },
  read: {
    input: one.extend({
      /** If negative, from the end. */
      offset: z.int().default(0),
      length: z.int().min(1).max(FILES.piece.most).default(FILES.piece.usual),
      /** `utf8` gives text where the bytes are text, and otherwise base64. */
      encoding: encoding.default('utf8'),
    }),
    output: one.extend({
      data: z.string(),
      encoding,
      offset: s.count,
      /** How many bytes `data` has, and their hash. */
      length: s.count,
      sha256,
      /** Of the whole file, as its disk reports it. */
      size: s.count,
      /** The offset to go on from; null at the end. */
      next: s.count.nullable(),
    }),
  },
  write: {
    input: one.extend({
      data: z.string(),
      encoding: encoding.default('utf8'),
      force,
      /** Makes the directories above it. */
      parents: z.boolean().default(false),
      /** Octal, as in "644". By default that of the file it replaces, or the usual one for a new file. */
      mode: z
        .string()
        .regex(/^0?[0-7]{3}$/, 'a mode is three octal digits, as in "644"')
        .optional(),
    }),
    output: one.extend({ size: s.count, sha256 }),
  },
  mkdir: { input: one.extend({ parents: z.boolean().default(false) }), output: one.extend({ made: z.boolean() }) },
  remove: {
    input: one.extend({ recursive: z.boolean().default(false), force }),
    output: one.extend({ removed: s.count }),
  },
  move: { input: one.extend({ to: filePath, force }), output: one.extend({ to: filePath }) },
} as const;

/** With `ssh`, the disk of that server; without, the host's own. */
export const wirePlace = z.object({ ssh: sshDial.optional() });
export type WirePlace = z.infer<typeof wirePlace>;

const { stat, list, read, write, mkdir, remove, move } = FILE_SHAPES;

/** What a relay asks of a host about files. */
export const FILE_CALLS = {
  'file.stat': { ...stat, input: stat.input.extend(wirePlace.shape) },
  'file.list': { ...list, input: list.input.extend(wirePlace.shape) },
  'file.read': { ...read, input: read.input.extend(wirePlace.shape) },
  'file.write': { ...write, input: write.input.extend(wirePlace.shape) },
  'file.mkdir': { ...mkdir, input: mkdir.input.extend(wirePlace.shape) },
  /** `stopped` is why it removed only some of a tree. */
  'file.remove': {
    input: remove.input.extend(wirePlace.shape),
    output: remove.output.extend({ stopped: z.object({ code: errorCode, message: z.string() }).optional() }),
  },
  'file.move': { ...move, input: move.input.extend(wirePlace.shape) },
} as const;

/** The bytes of a `file.write`, or of an `ssh.run`'s stdin. */
export function bytesOfData({ data, encoding }: { data: string; encoding: 'utf8' | 'base64' }): Uint8Array {
  const bytes = encoding === 'utf8' ? new TextEncoder().encode(data) : fromBase64(data);
  if (bytes.length <= FILES.piece.most) return bytes;
  throw new PtylineError('too_large', 'One call takes at most 1 MiB. Send a larger file with: ptyline cp');
}

function fromBase64(data: string): Uint8Array {
  try {
    const text = atob(data);
    return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  } catch {
    throw new PtylineError('invalid_input', 'Bad data: it is not base64.');
  }
}
