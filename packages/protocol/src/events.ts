import type { AssistantEvents } from './assistant.ts';
import type { ErrorBody } from './errors.ts';
import type { NotesEvents } from './methods/notes.ts';
import type { Actor, Approval, Session } from './schemas.ts';

/** The answer to `hello`, the first call on every socket. */
export interface Welcome {
  protocol: number;
  version: string;
  actor: Actor;
  /** Null on a local socket. */
  relayId: string | null;
  /** To a host: this relay takes recordings, so logs are to be kept for it. */
  records?: true;
}

/** What a relay or host tells a client unasked. */
export interface Events extends NotesEvents, AssistantEvents {
  /** For sessions that the socket has a view of and, after `events.watch`, all that the caller may watch. */
  'session.changed': Session;
  /** For approvals in the same sessions, and for an agent's own: one was asked for, answered or has expired. */
  'approval.changed': Approval;
  /** After `events.watch`: list these again. */
  'list.changed': {
    lists: (
      | 'sessions'
      | 'hosts'
      | 'workspaces'
      | 'users'
      | 'tokens'
      | 'agents'
      | 'approvals'
      | 'recordings'
      | 'conversations'
      | 'assistant'
      | 'usage'
      | 'memory'
      | 'ssh'
    )[];
  };
  /** The view's frames have stopped. After `host_offline`, attaching again with the cursor resumes them. */
  'view.ended': { channel: number; error: ErrorBody };
  /** Time to call `auth.renew`. */
  'auth.expiring': { expiresAt: string };
}
