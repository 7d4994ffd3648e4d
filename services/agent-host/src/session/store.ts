import { join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { PtylineError, type Keyframe, type Vouched } from '@ptyline/protocol';
import { readIfPresent, readJson, replaceFile, writeJson } from '@ptyline/system';
import type { Exit } from '../log/records.ts';
import type { Lease } from './lease.ts';

export const SPOOL_FORMAT = 1;

/** All that a later host needs to know of a session beyond its log. It holds no environment and no input. */
export interface Stored {
  format: number;
  id: string;
  name: string;
  command: string[];
  cwd: string;
  term: string;
  pid: number | null;
  createdAt: string;
  owner: Vouched;
  /** The enrolment under which a relay knows this session. Under any other it is local. */
  sharedAs: string | null;
  restarts: string | null;
  /** The idempotency key that started it. */
  startKey: string | null;
  /** Set once its end is in the journal. */
  endedAt: string | null;
  lease: Lease;
  leaseCursor: number;
  /** So that a host that was killed can still close these in the journal. */
  views: { id: string; actor: Vouched; client: string }[];
  typing: { journaled: number; open: { actor: Vouched; since: string } | null };
}

export interface Checkpoint extends Keyframe {
  offset: number;
  exit: Exit | null;
}

export function loadStored(directory: string): Stored | null {
  const stored = readJson(join(directory, 'session.json')) as Stored | null;
  if (stored && stored.format !== SPOOL_FORMAT) throw new PtylineError('unsupported_version', `It has spool format ${stored.format}, and this host reads ${SPOOL_FORMAT}. Upgrade ptyline.`);
  return stored;
}

export function saveStored(directory: string, stored: Stored, flush: boolean): void {
  writeJson(join(directory, 'session.json'), stored, flush);
}

/** A checkpoint is a line of JSON and then its keyframe, deflated together, which also gives it a checksum. */
export function saveCheckpoint(directory: string, { data, ...header }: Checkpoint): void {
  replaceFile(join(directory, 'checkpoint'), deflateSync(Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), data]), { level: 1 }), false);
}

export function loadCheckpoint(directory: string): Checkpoint | null {
  const packed = readIfPresent(join(directory, 'checkpoint'));
  if (!packed) return null;
  const bytes = inflateSync(packed);
  const split = bytes.indexOf('\n');
  return { ...(JSON.parse(bytes.toString('utf8', 0, split)) as Omit<Checkpoint, 'data'>), data: bytes.subarray(split + 1) };
}
