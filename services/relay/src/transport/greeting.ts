import type { Socket } from 'node:net';
import { PtylineError, type Peer } from '@ptyline/protocol';

const GREETING_TIMEOUT = 10_000;
/** A host's socket takes very large messages, which a stranger must not be able to make the relay hold. */
const BYTES_BEFORE_HELLO = 64 * 1024;

/** Closes a socket that does not authenticate in time. Returns what to call once it has. */
export function greetWithin(peer: Peer): () => void {
  const timer = setTimeout(
    () => peer.close(new PtylineError('timeout', 'There was no valid hello in time.')),
    GREETING_TIMEOUT,
  ).unref();
  return () => clearTimeout(timer);
}

/** Drops a connection that sends much before it has authenticated. Returns what to call once it has. */
export function limitStranger(connection: Socket): () => void {
  // A proxy may upgrade a connection that has carried other requests.
  const most = connection.bytesRead + BYTES_BEFORE_HELLO;
  const check = (): void => void (connection.bytesRead > most && connection.destroy());
  connection.on('data', check);
  return () => connection.off('data', check);
}
