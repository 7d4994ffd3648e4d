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

export function connectTo(path: string): Socket {
  return withAddress(path, (address) => createConnection(address));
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
