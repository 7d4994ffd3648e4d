import type { FileKind } from '@ptyline/protocol';

export interface Stat {
  kind: FileKind;
  size: number;
  /** The permission bits. */
  mode: number;
  /** Unix milliseconds. SFTP has whole seconds. */
  modified: number;
  owner: { uid: number; gid: number } | null;
  /** Device and inode, which SFTP does not tell. */
  id: string | null;
}

export interface Attributes {
  mode?: number | undefined;
  modified?: number | undefined;
}

export interface OpenFile {
  /** It may give less than was asked for. Nothing means the end. */
  read(position: number, length: number): Promise<Buffer>;
  write(position: number, bytes: Uint8Array): Promise<void>;
  stat(): Promise<Stat>;
  set(attributes: Attributes): Promise<void>;
  chown(owner: NonNullable<Stat['owner']>): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

export interface Listed {
  name: string;
  /** Where the listing gives it at no cost. */
  stat: Stat | null;
}

/** The system calls that a disk is made of, on absolute paths. A failure has an errno name as its `code`. */
export interface Volume {
  /** Bytes in one read or write, and how many of those are worth having under way for one file. */
  readonly piece: number;
  readonly depth: number;
  lstat(path: string): Promise<Stat>;
  readlink(path: string): Promise<string>;
  /** Without `.` and `..`, in batches. */
  entries(path: string): AsyncIterable<Listed[]>;
  open(path: string, purpose: 'read' | 'update'): Promise<OpenFile>;
  /** Fails if the name is taken. */
  create(path: string, mode: number): Promise<OpenFile>;
  mkdir(path: string, mode: number): Promise<void>;
  symlink(target: string, path: string): Promise<void>;
  set(path: string, attributes: Attributes): Promise<void>;
  /** Fails if the name is taken. */
  rename(from: string, to: string, kind: FileKind): Promise<void>;
  replace(from: string, to: string): Promise<void>;
  unlink(path: string): Promise<void>;
  rmdir(path: string): Promise<void>;
}

const KINDS: Record<number, FileKind> = { 0o100000: 'file', 0o040000: 'directory', 0o120000: 'symlink' };

export const kindOf = (mode: number): FileKind => KINDS[mode & 0o170000] ?? 'other';
