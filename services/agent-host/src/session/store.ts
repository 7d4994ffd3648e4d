import { basename, join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { PtylineError, type Keyframe, type Vouched } from '@ptyline/protocol';
import { readIfPresent, replaceFile, writeJson } from '@ptyline/system';
import { z } from 'zod';
import type { Exit } from '../log/records.ts';
import type { Tip } from '../recording/job.ts';
import type { Keeping } from '../recording/spool.ts';
import type { StoredSsh } from '../remote/remote.ts';
import type { Injection } from '../shell/injection.ts';
import { FREE, SYSTEM, type Lease } from './lease-state.ts';

export const SPOOL_FORMAT = 1;

/** All that a later host needs to know of a session beyond its log. It holds no environment and no input. */
export interface Stored {
  format: number;
  id: string;
  name: string;
  command: string[];
  cwd: string;
  term: string;
  /** Absent unless it was started with shell integration. */
  shell?: Injection['shell'] | undefined;
  ssh?: StoredSsh | undefined;
  /** Its holder holds the program back while the log cannot be stored. */
  strict?: boolean;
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
  recording?: Keeping;
  /** Set once it is stopped. Only its log is left then, until the relay has it. */
  stopped?: { tip: Tip; exit: Exit };
  /** Something was erased from its command or directory, which therefore cannot be run again. */
  erased?: true;
  /** Set where this stands in for a file that could not be read. */
  damage?: string;
}

export interface Checkpoint extends Keyframe {
  offset: number;
  exit: Exit | null;
  /** The screen of readers who have a floor, as a base64-encoded keyframe, where it differs. */
  veil?: string | undefined;
}

const vouched = z.object({ id: z.string(), name: z.string(), kind: z.string() });
/** Enough of its shape to tell a whole file from a damaged one. */
const intact = z.object({
  id: z.string(),
  name: z.string(),
  command: z.array(z.string()),
  cwd: z.string(),
  createdAt: z.string(),
  owner: vouched,
  lease: z.object({
    epoch: z.int(),
    holder: z.object({ actor: vouched }).nullable(),
    requests: z.array(z.object({ actor: vouched })),
  }),
  views: z.array(z.object({ actor: vouched })),
  typing: z.object({ journaled: z.int() }),
});

/** A damaged file is set aside. Its session goes on, as a local one, so that its program and log stay in reach. */
export function loadStored(directory: string): Stored | null {
  const path = join(directory, 'session.json');
  const bytes = readIfPresent(path);
  if (!bytes) return null;
  const stored = parseOrNull(bytes);
  if (typeof stored?.format === 'number' && stored.format !== SPOOL_FORMAT) {
    throw new PtylineError(
      'unsupported_version',
      `It has spool format ${stored.format}, and this host reads ${SPOOL_FORMAT}. Upgrade ptyline.`,
    );
  }
  if (intact.safeParse(stored).success) return stored;
  replaceFile(`${path}.damaged`, bytes);
  const id = basename(directory);
  return {
    format: SPOOL_FORMAT,
    id,
    name: id,
    command: [],
    cwd: '~',
    term: 'xterm-256color',
    pid: null,
    createdAt: new Date().toISOString(),
    endedAt: null,
    owner: SYSTEM,
    sharedAs: null,
    restarts: null,
    startKey: null,
    lease: FREE,
    leaseCursor: 0,
    views: [],
    typing: { journaled: 0, open: null },
    damage:
      'Its session.json was damaged, so its name, command and lease are lost, and only the local socket reaches it.',
  };
}

function parseOrNull(bytes: Buffer): Stored | null {
  try {
    return JSON.parse(bytes.toString()) as Stored | null;
  } catch {
    return null;
  }
}

export function saveStored(directory: string, stored: Stored, flush: boolean): void {
  writeJson(join(directory, 'session.json'), stored, flush);
}

/** A checkpoint is a line of JSON and then its keyframe, deflated together, which also gives it a checksum. */
export function saveCheckpoint(directory: string, { data, ...header }: Checkpoint): void {
  replaceFile(
    join(directory, 'checkpoint'),
    deflateSync(Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), data]), { level: 1 }),
    false,
  );
}

export function loadCheckpoint(directory: string): Checkpoint | null {
  const packed = readIfPresent(join(directory, 'checkpoint'));
  if (!packed) return null;
  const bytes = inflateSync(packed);
  const split = bytes.indexOf('\n');
  return {
    ...(JSON.parse(bytes.toString('utf8', 0, split)) as Omit<Checkpoint, 'data'>),
    data: bytes.subarray(split + 1),
  };
}
