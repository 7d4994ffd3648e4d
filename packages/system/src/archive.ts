/** A backup: gzipped JSON lines. The first is its header, the last its trailer, and each between is `["table",[rows]]`. */
import { createHash } from 'node:crypto';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { PtylineError } from '@ptyline/protocol';

const FORMAT = 1;
const OPENING = '{"ptyline":"backup",';
/** Bytes. A line has about half a megabyte of rows, or one larger row. */
const LONGEST_LINE = 256 * 1024 * 1024;
const NEWLINE = 10;

export interface ArchiveHeader {
  /** Of the ptyline that wrote it. */
  version: string;
  createdAt: string;
  relayId: string;
  keyringId: string;
  /** Those that made its tables. */
  migrations: string[];
}

export interface ArchivePage {
  table: string;
  /** A JSON array of objects, as Postgres writes rows. It is never parsed here, so no number is rounded. */
  rows: string;
}

export interface ArchiveTrailer {
  /** Of every line before this one. */
  sha256: string;
  /** A keyed digest of `sha256`. */
  seal: string;
}

export type Archive = ArchiveHeader & ArchiveTrailer;

/** The lines of an archive, to be gzipped. */
export async function* archiveLines(
  header: ArchiveHeader,
  pages: AsyncIterable<ArchivePage>,
  sealOf: (sha256: string) => string,
): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  const hashed = (text: string): Buffer => {
    const line = Buffer.from(`${text}\n`);
    hash.update(line);
    return line;
  };
  yield hashed(JSON.stringify({ ptyline: 'backup', format: FORMAT, ...header }));
  for await (const { table, rows } of pages) yield hashed(`[${JSON.stringify(table)},${rows.replaceAll('\n', ' ')}]`);
  const sha256 = hash.digest('hex');
  yield Buffer.from(`${JSON.stringify({ sha256, seal: sealOf(sha256) })}\n`);
}

/** Reads an archive to its end, and throws unless it is whole. Until then nothing given to `take` can be trusted. */
export async function readArchive(
  name: string,
  bytes: AsyncIterable<Uint8Array>,
  take?: (page: ArchivePage) => Promise<void>,
): Promise<Archive> {
  const hash = createHash('sha256');
  let header: ArchiveHeader | undefined;
  let trailer: ArchiveTrailer | undefined;
  for await (const line of linesOf(name, bytes)) {
    if (trailer) throw damaged(name, 'it goes on after its end');
    const table = /^\[("[^"]+"),/.exec(line.toString('utf8', 0, 80))?.[1];
    if (!header) header = headerOf(name, line);
    else if (!table) trailer = parse<ArchiveTrailer>(name, line);
    else
      await take?.({
        table: parse(name, table),
        rows: line.toString('utf8', Buffer.byteLength(table) + 2, line.length - 2),
      });
    if (!trailer) hash.update(line);
  }
  if (!header || !trailer) throw damaged(name, 'it is cut short');
  if (trailer.sha256 !== hash.digest('hex')) throw damaged(name, 'its checksum is wrong');
  return { ...header, sha256: trailer.sha256, seal: trailer.seal };
}

/** Whether it starts as a backup does. */
export async function isArchive(bytes: AsyncIterable<Uint8Array>): Promise<boolean> {
  try {
    for await (const line of linesOf('', bytes)) return line.includes(OPENING);
  } catch (error) {
    if (!(error instanceof PtylineError)) throw error;
  }
  return false;
}

function headerOf(name: string, line: Buffer): ArchiveHeader {
  if (!line.includes(OPENING)) throw notArchive(name);
  const { format, version, createdAt, relayId, keyringId, migrations } = parse<ArchiveHeader & { format: number }>(
    name,
    line,
  );
  if (format !== FORMAT) throw fromNewer(name, version);
  return { version, createdAt, relayId, keyringId, migrations };
}

export function fromNewer(name: string, version: string): PtylineError {
  return new PtylineError(
    'unsupported_version',
    `${name} is from a newer ptyline (${version}). Upgrade ptyline to read it.`,
  );
}

/** Each with its newline. */
async function* linesOf(name: string, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const inflated = pipeline(bytes, createGunzip({ chunkSize: 256 * 1024 }), () => undefined);
  let held: Buffer[] = [];
  let length = 0;
  try {
    for await (let rest of inflated as AsyncIterable<Buffer>) {
      for (let end; (end = rest.indexOf(NEWLINE) + 1) > 0; rest = rest.subarray(end)) {
        yield Buffer.concat([...held, rest.subarray(0, end)]);
        [held, length] = [[], 0];
      }
      held.push(rest);
      if ((length += rest.length) > LONGEST_LINE) throw notArchive(name);
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw error;
    if (message === 'incorrect header check') throw notArchive(name);
    throw damaged(name, code === 'Z_BUF_ERROR' ? 'it is cut short' : message);
  }
}

function parse<T>(name: string, text: Buffer | string): T {
  try {
    return JSON.parse(text.toString()) as T;
  } catch {
    throw damaged(name, 'a line of it is not JSON');
  }
}

function damaged(name: string, how: string): PtylineError {
  return new PtylineError('conflict', `${name} is damaged: ${how}. Copy it again, or use another backup.`);
}

function notArchive(name: string): PtylineError {
  return new PtylineError('conflict', `${name} is not a ptyline backup. Name a file as "ptyline backup" wrote it.`);
}
