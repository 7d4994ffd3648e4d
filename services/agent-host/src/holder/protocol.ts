import type { Socket } from 'node:net';
import type { Receipt } from '@ptyline/protocol';
import { writeAtOnce } from '@ptyline/system';
import type { Size } from '../log/records.ts';

/**
 * A holder runs the code that it started with for as long as its session lives, so every host must speak every
 * version of this. Unknown messages and fields are ignored.
 */
export const HOLDER_VERSION = 1;
export const HOLDER_SOCKET = 'holder.sock';

export interface Launch extends Size {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** If absent, the host's. */
  umask?: number | undefined;
  /** What authenticates this session's marks. */
  secret: string;
  spoolBytes: number;
  /** Pause the program while its log cannot be stored. */
  strict: boolean;
}

export type ToHolder =
  | ({ type: 'start' } & Launch)
  /** Read the PTY while the log's cursor is below this. */
  | { type: 'credit'; cursor: number }
  | { type: 'epoch'; epoch: number }
  /** With data. `late` input is acknowledged if it is a repeat, and is otherwise refused. */
  | { type: 'input'; epoch: number; writer: number; seq: number; late: boolean }
  /** With data: the answer to a terminal query, for the PTY. */
  | { type: 'reply' }
  /** With data: text for the log and the views, which the program never sees. */
  | { type: 'insert' }
  | ({ type: 'resize' } & Size)
  /** Answered by `synced`, after every record so far. */
  | { type: 'sync' }
  | { type: 'quit' };

export interface Hello {
  type: 'hello';
  version: number;
  /** Null before `start`. */
  pid: number | null;
  tty: string | null;
  /** Records before `stored` are on disk. The rest follow, and those before `cursor` are from before this connection. */
  stored: number;
  cursor: number;
  epoch: number;
  inputBytes: number;
  problem: string | null;
}

export type FromHolder =
  | Hello
  | { type: 'started'; pid: number; tty: string }
  | { type: 'failed'; message: string }
  /** With data: one log record. */
  | { type: 'record' }
  /** `bytes` is what this receipt adds to the input written. */
  | { type: 'receipt'; writer: number; seq: number; receipt: Receipt; bytes: number }
  | { type: 'synced' }
  | { type: 'spool'; problem: string | null };

const NOTHING = Buffer.alloc(0);

/** A message is the lengths of its JSON and its data, each a big-endian u32, and then both. */
export function send<M extends ToHolder | FromHolder>(socket: Socket, message: M, data: Uint8Array = NOTHING): void {
  const json = Buffer.from(JSON.stringify(message));
  const bytes = Buffer.allocUnsafe(8 + json.length + data.length);
  bytes.writeUInt32BE(json.length, 0);
  bytes.writeUInt32BE(data.length, 4);
  bytes.set(json, 8);
  bytes.set(data, 8 + json.length);
  writeAtOnce(socket, bytes);
}

/** Gives the function that takes a socket's chunks. A malformed message closes the socket. */
export function receiver<M extends ToHolder | FromHolder>(
  socket: Socket,
  handle: (message: M, data: Buffer) => void,
): (chunk: Buffer) => void {
  let rest: Buffer = NOTHING;
  return (chunk) => {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    while (rest.length >= 8 && !socket.destroyed) {
      const dataAt = 8 + rest.readUInt32BE(0);
      const end = dataAt + rest.readUInt32BE(4);
      if (rest.length < end) return;
      const [json, data] = [rest.toString('utf8', 8, dataAt), rest.subarray(dataAt, end)];
      rest = rest.subarray(end);
      try {
        handle(JSON.parse(json) as M, data);
      } catch (error) {
        socket.destroy(error as Error);
      }
    }
  };
}
