/** The stdout and stderr of an `ssh run`, from the files that its runner writes. */
import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PtylineError, type Output, type Parsed, type RunOutput } from '@ptyline/protocol';
import type { StoredRun } from '../runs/ledger.ts';
import type { Session } from '../session/session.ts';
import { FILES } from './files.ts';

type Stream = 'stdout' | 'stderr';
export type Positions = Record<Stream, number>;

const LONGEST_CHARACTER = 4;

interface Reading {
  /** Whose place is kept. Null if the answer will reach nobody. */
  reader: string | null;
  /** It repeats their last call. */
  again: boolean;
  since?: number | undefined;
  maxChars: number;
}

/** What is new to the reader, or with `since` 0 all, as text. Null once an erasure has removed the files. */
export function readStreams(
  session: Session,
  run: StoredRun,
  { reader, again, since, maxChars }: Reading,
): Pick<RunOutput, 'stdout' | 'stderr' | 'bytes' | 'truncated'> | null {
  if (reader === null || (run.offset !== null && !existsSync(join(session.directory, FILES.stdout)))) return null;
  const from = (since !== 0 && run.streamsRead?.[reader]?.[again ? 'from' : 'next']) || { stdout: 0, stderr: 0 };
  const out = textOf(session, 'stdout', from.stdout, maxChars);
  const err = textOf(session, 'stderr', from.stderr, maxChars);
  const next = { stdout: out.to, stderr: err.to };
  session.runs.update(run, { streamsRead: { ...run.streamsRead, [reader]: { from, next } } });
  return {
    stdout: out.text,
    stderr: err.text,
    bytes: { stdout: { from: from.stdout, to: out.to }, stderr: { from: from.stderr, to: err.to } },
    truncated: out.cut || err.cut || existsSync(join(session.directory, FILES.overflow)),
  };
}

export function readPiece(session: Session, { stream, offset, length }: Parsed<'ssh.output'>): Output<'ssh.output'> {
  if (!session.stored.ssh?.run)
    throw new PtylineError('invalid_input', 'That run is in a terminal, which has one stream. Use: ptyline run-wait');
  const size = sizeOf(session, stream);
  const data = read(session, stream, offset, Math.min(size, offset + length));
  return { data: data.toString('base64'), size, overflowed: existsSync(join(session.directory, FILES.overflow)) };
}

function textOf(
  session: Session,
  stream: Stream,
  from: number,
  most: number,
): { text: string; to: number; cut: boolean } {
  const size = Math.max(from, sizeOf(session, stream));
  // The rest of a character comes with the next read.
  const last = read(session, stream, Math.max(from, size - LONGEST_CHARACTER), size).toString('latin1');
  const unfinished = /([\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/.exec(last)?.[0].length ?? 0;
  const to = size - (session.runs.active ? unfinished : 0);
  if (to - from <= most) return { text: read(session, stream, from, to).toString(), to, cut: false };
  const notice = `\n[… cut. ssh.output gives any part of these ${to} bytes]\n`;
  const half = Math.floor((most - notice.length) / 2);
  const [head, tail] = [read(session, stream, from, from + half), read(session, stream, to - half, to)];
  return { text: head.toString() + notice + tail.toString(), to, cut: true };
}

function sizeOf({ directory }: Session, stream: Stream): number {
  return statSync(join(directory, FILES[stream]), { throwIfNoEntry: false })?.size ?? 0;
}

function read({ directory }: Session, stream: Stream, from: number, to: number): Buffer {
  const data = Buffer.alloc(Math.max(0, to - from));
  if (data.length === 0) return data;
  const file = openSync(join(directory, FILES[stream]), 'r');
  try {
    return data.subarray(0, readSync(file, data, 0, data.length, from));
  } finally {
    closeSync(file);
  }
}
