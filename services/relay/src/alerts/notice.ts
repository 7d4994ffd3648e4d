import type { NotificationKind } from '@ptyline/protocol';

/** Whom a notice is for. It is worked out when the notice is queued, and again before each attempt to deliver it. */
export type Audience =
  /** Those who can answer it, while it is pending. */
  | { to: 'approvers'; approvalId: string }
  /** Those to whom this request for control is put, while it is open. */
  | { to: 'deciders'; sessionId: string; askerId: string }
  /** The session's owner and its workspace's admins, while it runs. */
  | { to: 'managers'; sessionId: string }
  /** One person, while they may watch the session. With `shared`, its workspace's webhooks too. */
  | { to: 'person'; userId: string; sessionId?: string | undefined; shared?: boolean }
  /** Every member. */
  | { to: 'members'; workspaceId: string }
  /** Its owner and the webhooks of the workspaces that it is open to, while it is offline. */
  | { to: 'keepers'; hostId: string };

/** Something to tell people. */
export interface Notice {
  kind: NotificationKind;
  audience: Audience;
  /** What it is about, in ids. A topic that is told again within its kind's `QUIET` time is dropped. */
  topic: string;
  /** These two go to everyone, so they hold no terminal text and no secret. Names in them need no escaping. */
  title: string;
  body: string;
  /** Masked already. It goes only to destinations that have asked for it. */
  terminalText?: string | undefined;
  /** Where in the web app to act. */
  path: string;
  /** More for a JSON webhook, such as `session` and `host`. */
  facts?: Record<string, string | number | null>;
  /** For a command's end: how long it ran, in milliseconds. */
  ranFor?: number;
}

/** What is sent. */
export type Message = Omit<Notice, 'audience' | 'kind' | 'ranFor'> & {
  id: string;
  kind: NotificationKind | 'test';
  at: Date;
};

const MINUTE = 60_000;

/** Milliseconds within which one topic is told once. */
export const QUIET: Record<NotificationKind, number> = {
  approval: MINUTE,
  control: MINUTE,
  admission: MINUTE,
  command: MINUTE,
  host: 30 * MINUTE,
  message: MINUTE,
};

/** What one destination gets of one kind, so that a flood of messages cannot crowd out an approval. */
export const FLOOD = { most: 30, within: 10 * MINUTE };

/** Milliseconds after which a delivery is forgotten, delivered or not. A push service keeps it as long. */
export const LIFETIME = 60 * MINUTE;
