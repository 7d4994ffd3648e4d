import { concatBytes, PtylineError, type GapKind } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';

export interface Position {
  cursor: number;
  /** Bytes of program output before `cursor`. */
  offset: number;
}

export interface Moment extends Position {
  /** Unix milliseconds. Within a recording it never goes back. */
  time: number;
}

/** Stands for a stretch that the recording does not have. The size is the one after it. */
export interface Gap extends Size {
  cause: GapKind;
  reason: string;
  to: Moment;
}

export interface Exit {
  exitCode: number | null;
  signal: string | null;
}

/** A record of a session's log as it is kept: at the same position, with masks applied and with nothing of a mark. */
export type Entry = Moment &
  (
    | { type: 'output' | 'text'; data: Uint8Array }
    | ({ type: 'resize' } & Size)
    | { type: 'mark' }
    | ({ type: 'gap' } & Gap)
    | ({ type: 'exit' } & Exit)
  );

/** The order is part of the format. */
const TYPES = ['output', 'resize', 'mark', 'text', 'gap', 'exit'] as const;

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export function momentAfter(entry: Entry): Moment {
  if (entry.type === 'gap') return entry.to;
  const { cursor, offset, time } = entry;
  if (!('data' in entry)) return { cursor: cursor + 1, offset, time };
  const { length } = entry.data;
  return { cursor: cursor + length, offset: offset + (entry.type === 'output' ? length : 0), time };
}

/** The part of an entry between two cursors, which it must overlap. Only output, text and gaps can be cut. */
export function slice(entry: Entry, from: number, to = Infinity): Entry {
  const start = Math.max(0, from - entry.cursor);
  if (entry.type === 'gap')
    return { ...entry, cursor: entry.cursor + start, offset: Math.min(entry.to.offset, entry.offset + start) };
  if (!('data' in entry)) return entry;
  return {
    ...entry,
    cursor: entry.cursor + start,
    offset: entry.offset + (entry.type === 'output' ? start : 0),
    data: entry.data.subarray(start, Math.min(entry.data.length, to - entry.cursor)),
  };
}

/** Entries that follow on from each other. Each is its type, the time since the last, a length, and that many bytes. */
export function encodeEntries(entries: readonly Entry[]): Uint8Array {
  let last = entries[0]?.time ?? 0;
  return concatBytes(
    entries.flatMap((entry) => {
      const { type, cursor: _cursor, offset: _offset, time, ...fields } = entry;
      const body = 'data' in fields ? fields.data : encoder.encode(type === 'mark' ? '' : JSON.stringify(fields));
      const head = Uint8Array.of(TYPES.indexOf(type) + 1, ...varint(time - last), ...varint(body.length));
      last = momentAfter(entry).time;
      return [head, body];
    }),
  );
}

export function decodeEntries(bytes: Uint8Array, start: Moment): Entry[] {
  const entries: Entry[] = [];
  let at = 0;
  const take = (length: number): Uint8Array => {
    if (at + length > bytes.length) throw new PtylineError('invalid_input', 'A chunk ends in the middle of an entry.');
    return bytes.subarray(at, (at += length));
  };
  const number = (): number => {
    for (let [value, scale] = [0, 1]; ; scale *= 128) {
      const [byte = 0] = take(1);
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
  };
  for (let { cursor, offset, time } = start; at < bytes.length;) {
    // A type that a later version added takes one cursor position, as a mark does.
    const type = TYPES[number() - 1] ?? 'mark';
    time += number();
    const body = take(number());
    const fields: unknown =
      type === 'output' || type === 'text' ? { data: body } : type === 'mark' ? {} : fieldsIn(body, type);
    const entry = { ...(fields as object), type, cursor, offset, time } as Entry;
    entries.push(entry);
    ({ cursor, offset, time } = momentAfter(entry));
  }
  return entries;
}

function fieldsIn(body: Uint8Array, type: Entry['type']): unknown {
  try {
    const fields = JSON.parse(decoder.decode(body)) as Partial<Gap>;
    if (type !== 'gap' || typeof fields.to?.cursor === 'number') return fields;
  } catch {
    // Refused below.
  }
  throw new PtylineError('invalid_input', `A chunk has a malformed ${type} entry.`);
}

/** Seven bits to a byte, the lowest first. */
function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}
