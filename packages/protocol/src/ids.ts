import type { Actor } from './schemas.ts';

/** Crockford's base 32, which has no look-alike characters. */
const DIGITS = '0123456789abcdefghjkmnpqrstvwxyz';

/** 80 random bits, after a prefix that says what kind of thing it names. */
export function newId(prefix: string): string {
  return `${prefix}_${Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => DIGITS.charAt(byte % 32)).join('')}`;
}

/** An agent that comes by a host's local socket. Its name is its own word, and only labels what it does. */
export function localAgent(name: string): Actor {
  return { id: `local:${name}`.slice(0, 64), name, kind: 'agent' };
}

/** True for whoever came by a host's local socket, and so has no credential. */
export function isLocal({ id, kind }: Actor): boolean {
  return kind === 'local' || (kind === 'agent' && id.startsWith('local:'));
}

/** A run's id contains its session's, so that a handle alone finds the host that has it. */
export function newRunId(sessionId: string): string {
  return `r${sessionId.slice(1)}_${newId('').slice(-8)}`;
}

/** The session that a call is about, which it names or whose run it names. */
export function sessionNamedIn({ session, run }: Record<string, unknown>): string | undefined {
  if (typeof run === 'string') return run.replace(/^r(_\w+)_\w+$/, 's$1');
  return typeof session === 'string' ? session : undefined;
}
