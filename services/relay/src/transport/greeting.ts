import { PtylineError, type Peer } from '@ptyline/protocol';

const GREETING_TIMEOUT = 10_000;

/** Closes a socket that does not authenticate in time. Returns what to call once it has. */
export function greetWithin(peer: Peer): () => void {
  const timer = setTimeout(() => peer.close(new PtylineError('timeout', 'There was no valid hello in time.')), GREETING_TIMEOUT).unref();
  return () => clearTimeout(timer);
}
