/** An act on files, and the words in which an approver is shown it. Two acts with the same words are the same act. */
import { createHash } from 'node:crypto';
import { isUtf8 } from 'node:buffer';
import { shellWords, showPath } from '@ptyline/protocol';
import { nameOf, targetOf, type Place } from './places.ts';

/** Bytes of text that an approver is shown. More would not be read. */
const SHOWN = 8192;
const READS = ['stat', 'list', 'read', 'download'] as const;
const FLAGS = ['recursive', 'force', 'parents', 'follow', 'readable'] as const;

export interface Located {
  place: Place;
  path: string;
}

export interface FileAct extends Located, Partial<Record<(typeof FLAGS)[number], boolean | undefined>> {
  verb: (typeof READS)[number] | 'write' | 'upload' | 'mkdir' | 'remove' | 'move' | 'copy';
  /** For `move`, a path in the same place. */
  to?: string | Located | undefined;
  /** What an upload is called, if `path` is a directory. */
  name?: string | undefined;
  mode?: string | undefined;
  /** What is written. The caller sees to it that nothing else is. A tree has `files` and a `listing`. */
  content?: Uint8Array | { size: number; sha256: string; files?: number; listing?: string } | undefined;
  /** It may go on from an earlier call, whose approval then covers it: a later page or piece, or any transfer. */
  continues?: boolean | undefined;
}

export function endsOf({ place, path, to }: FileAct): Located[] {
  return [{ place, path }, ...(to === undefined ? [] : [typeof to === 'string' ? { place, path: to } : to])];
}

export function changesFiles({ verb }: FileAct): boolean {
  return !READS.some((each) => each === verb);
}

/** As in `remove --recursive web1:'old logs'`. */
export function describeAct(act: FileAct): string {
  const { verb, name, mode } = act;
  const ends = endsOf(act).map(({ place, path }) => `${nameOf(place)}:${quote(path || '~')}`);
  return [
    verb,
    ...FLAGS.filter((flag) => act[flag]).map((flag) => `--${flag}`),
    ...(mode === undefined ? [] : ['--mode', mode]),
    ...(name === undefined ? [] : [quote(name), 'to']),
    ends.join(' to '),
    ...describeContent(act),
  ].join(' ');
}

/** Where its relative paths start, which names the server of each profile. */
export function describeHomes(act: FileAct): string {
  const homes = endsOf(act).flatMap(({ place: { profile } }) =>
    profile ? [`${profile.name} (${targetOf(profile)}):~`] : [],
  );
  return [...new Set(homes)].join(' and ') || '~';
}

/** What it writes, if that is a short text or a small tree. */
export function textOf({ content }: FileAct): string | undefined {
  if (!(content instanceof Uint8Array)) return (content?.listing?.length ?? 0) > SHOWN ? undefined : content?.listing;
  if (content.length === 0 || content.length > SHOWN) return undefined;
  return isUtf8(content) && !content.includes(0) ? Buffer.from(content).toString() : undefined;
}

function describeContent({ verb, content }: FileAct): string[] {
  if (!content) return verb === 'upload' || verb === 'write' ? ['(any content)'] : [];
  const { size, sha256, files } =
    content instanceof Uint8Array
      ? { size: content.length, sha256: createHash('sha256').update(content).digest('hex'), files: undefined }
      : content;
  return [`(${files === undefined ? '' : `${count(files, 'file')}, `}${count(size, 'byte')}, sha256 ${sha256})`];
}

function count(number: number, noun: string): string {
  return `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`;
}

function quote(path: string): string {
  if (showPath(path) !== path) return showPath(path);
  return /^~?[\w./][\w./-]*$|^~$/.test(path) ? path : shellWords([path]).replace(/^[^'].*/, "'$&'");
}
