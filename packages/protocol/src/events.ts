import type { ErrorBody } from './errors.ts';
import type { Actor, Session } from './schemas.ts';

/** The answer to `hello`, the first call on every socket. */
export interface Welcome {
  protocol: number;
  version: string;
  actor: Actor;
  /** Null on a local socket. */
  relayId: string | null;
}

/** What a relay or host tells a client unasked. */
export interface Events {
  /** For sessions that the socket has a view of and, after `events.watch`, all that the caller may watch. */
  'session.changed': Session;
  /** After `events.watch`: list these again. */
  'list.changed': { lists: ('sessions' | 'hosts' | 'workspaces' | 'users' | 'tokens')[] };
  /** The view's frames have stopped. After `host_offline`, attaching again with the cursor resumes them. */
  'view.ended': { channel: number; error: ErrorBody };
  /** Time to call `auth.renew`. */
  'auth.expiring': { expiresAt: string };
}
