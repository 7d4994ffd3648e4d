import { crc32 } from 'node:zlib';

/** The order is part of the log's format. `mark` holds a mark's payload, and `resize`, `gap` and `exit` hold JSON. */
const TYPES = ['output', 'resize', 'mark', 'text', 'gap', 'exit'] as const;
export type RecordType = (typeof TYPES)[number];

export interface Position {
  cursor: number;
  /** Bytes of program output before `cursor`. */
  offset: number;
}

export interface LogRecord extends Position {
  /** Undefined for a type that a later version added. It takes one cursor position. */
  type: RecordType | undefined;
  time: number;
  data: Buffer;
}

export interface Size {
  cols: number;
  rows: number;
}
export interface Exit {
  exitCode: number | null;
  signal: string | null;
}
/** Where the log goes on after records that could not be stored, and the size there. */
export interface Gap extends Position, Size {
  reason: string;
}

/** CRC-32 of the rest (4), data length (4), type (1), Unix time in ms (6), cursor (6), offset (6); big-endian. */
export const HEADER = 27;

export function encodeRecord(type: RecordType, { cursor, offset }: Position, data: Uint8Array): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER + data.length);
  bytes.writeUInt32BE(data.length, 4);
  bytes.writeUInt8(TYPES.indexOf(type) + 1, 8);
  bytes.writeUIntBE(Date.now(), 9, 6);
  bytes.writeUIntBE(cursor, 15, 6);
  bytes.writeUIntBE(offset, 21, 6);
  bytes.set(data, HEADER);
  bytes.writeUInt32BE(checksum(bytes), 0);
  return bytes;
}

/** What an encoded record must start with. */
export function checksum(record: Buffer): number {
  return crc32(record.subarray(4));
}

/** The record at `at` and where the next one starts; null if it is cut off or damaged. */
export function decodeRecord(bytes: Buffer, at = 0): { record: LogRecord; next: number } | null {
  if (at + HEADER > bytes.length) return null;
  const next = at + HEADER + bytes.readUInt32BE(at + 4);
  if (next > bytes.length || crc32(bytes.subarray(at + 4, next)) !== bytes.readUInt32BE(at)) return null;
  return {
    next,
    record: {
      type: TYPES[bytes.readUInt8(at + 8) - 1],
      time: bytes.readUIntBE(at + 9, 6),
      cursor: bytes.readUIntBE(at + 15, 6),
      offset: bytes.readUIntBE(at + 21, 6),
      data: bytes.subarray(at + HEADER, next),
    },
  };
}

/** What the header at `at` says, unchecked: the record's offset, and where the next one starts. */
export function peekRecord(bytes: Buffer, at: number): { offset: number; next: number } {
  return { offset: bytes.readUIntBE(at + 21, 6), next: at + HEADER + bytes.readUInt32BE(at + 4) };
}

/** Output and inserted text take a cursor position per byte, so that a cursor can fall inside them. */
export function positionAfter({ type, cursor, offset, data }: Omit<LogRecord, 'time'>): Position {
  if (type === 'gap') {
    const gap = jsonOf<Gap>({ data });
    return { cursor: gap.cursor, offset: gap.offset };
  }
  return {
    cursor: cursor + (type === 'output' || type === 'text' ? data.length : 1),
    offset: offset + (type === 'output' ? data.length : 0),
  };
}

export function jsonOf<T extends Size | Exit | Gap>({ data }: { data: Buffer }): T {
  return JSON.parse(data.toString()) as T;
}
