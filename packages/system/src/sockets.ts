import { writeSync } from 'node:fs';
import { createConnection, type Server, type Socket } from 'node:net';
import { basename, dirname } from 'node:path';

/** A socket's address holds 104 bytes on macOS and 108 on Linux, which a deep directory exceeds. */
const LONGEST_ADDRESS = 100;

/** Node binds and connects Unix sockets synchronously, so a short relative address needs the directory only briefly. */
function withAddress<T>(path: string, use: (address: string) => T): T {
  if (Buffer.byteLength(path) <= LONGEST_ADDRESS) return use(path);
  const here = process.cwd();
  process.chdir(dirname(path));
  try {
    return use(basename(path));
  } finally {
    process.chdir(here);
  }
}

let readBuffer: Buffer | undefined;

/** With `receive`, chunks go straight to it, and not through the stream. */
export function connectTo(path: string, receive?: (chunk: Buffer) => void): Socket {
  const onread = receive && {
    buffer: (readBuffer ??= Buffer.allocUnsafe(128 * 1024)),
    callback: (length: number, buffer: Uint8Array) => (receive(Buffer.from(buffer.subarray(0, length))), true),
  };
  return withAddress(path, (address) => createConnection({ path: address, ...(onread && { onread }) }));
}

/**
 * Like `socket.write`, straight to the descriptor while nothing is queued. A keystroke wakes each process with cold
 * caches, and Node's stream code is then a large part of its latency.
 */
export function writeAtOnce(socket: Socket, bytes: Uint8Array): void {
  const fd = (socket as Socket & { _handle?: { fd: number } })._handle?.fd ?? -1;
  let written = 0;
  try {
    if (fd >= 0 && socket.writable && socket.writableLength === 0 && !socket.connecting) written = writeSync(fd, bytes);
  } catch {
    // The stream waits if it is full, and reports anything else.
  }
  if (written < bytes.length) socket.write(bytes.subarray(written));
}

export function listenOn(server: Server, path: string): Promise<void> {
  return new Promise((resolve, reject) => {
    server.once('error', reject);
    withAddress(path, (address) => server.listen(address, resolve));
  });
}

export function isListening(path: string): Promise<boolean> {
  return new Promise<boolean>((resolve) => {
    const socket = connectTo(path);
    socket.once('connect', () => resolve(socket.destroy() && true));
    // A full backlog means a listener that is busy or frozen, and still there.
    socket.once('error', (error: NodeJS.ErrnoException) => resolve(error.code === 'EAGAIN'));
  }).catch(() => false);
}
