import { z } from 'zod';
import { ASSISTANT } from './assistant.ts';
import { FILE_CALLS } from './files.ts';
import { notificationMethods } from './methods/notifications.ts';
import type { Request } from './peer.ts';
import { GLANCE_CALLS } from './room-schemas.ts';
import * as s from './schemas.ts';
import { SSH_CALLS, sshDial } from './ssh.ts';
import { TRANSFER_CALLS } from './transfer/steps.ts';
import { erasure, recordingTerms, stopped } from './upload.ts';

/**
 * An actor as the relay vouches for them on one session. The host returns `warrant` with each event that names them,
 * and `credential` with their lease, so that revoking that token frees it.
 */
export const vouched = s.actor.extend({ warrant: z.string().max(128).optional(), credential: s.id.optional() });
export type Vouched = z.infer<typeof vouched>;

export const sessionReport = s.hostSession.extend({
  /** Whoever holds the lease, is waiting for it or will get it back. */
  claims: z.array(z.object({ id: z.string(), credential: s.id.optional() })),
  /** The session that this one restarts. */
  restarts: s.id.nullable(),
  /** The cursor at which `running` began. */
  runningFrom: s.count.optional(),
});
export type SessionReport = z.infer<typeof sessionReport>;

export const journalEvent = z.object({
  seq: s.count,
  at: s.time,
  actor: vouched,
  action: z
    .string()
    .regex(/^[a-z]+\.[a-zA-Z]+$/)
    .max(64),
  outcome: s.auditRow.shape.outcome,
  session: z.object({ id: s.id, name: s.name, cursor: s.count }).nullable(),
  details: s.details,
});
export type JournalEvent = z.infer<typeof journalEvent>;

export const forwardedCall = z.object({
  method: z.string(),
  input: z.unknown(),
  key: z.string().optional(),
  actor: vouched,
  can: s.session.shape.can,
  /** For `session.start` and `session.restart`: the id that the relay has given the new session. */
  newId: s.id.optional(),
  /** With `newId`: whether the new session is recorded. */
  recording: recordingTerms.optional(),
  /** For `session.start`: the live session that the caller may replace. */
  replaces: s.id.optional(),
  /** For `session.start` and `session.rename`: the session with that name, if the caller is an operator there. */
  namesake: s.id.optional(),
  /** With `newId`: the caller as vouched for on the new session, where `actor` is vouched for on the one it replaces. */
  newActor: vouched.optional(),
  /** The caller is an agent under the policy `ask`, or came by a link: waiting never gets them the lease. */
  asks: z.boolean().optional(),
  /** For an approved run: its id, the directory that the approver was shown, and who that was. */
  approval: z.object({ runId: s.id, cwd: z.string(), by: vouched, remembered: z.boolean() }).optional(),
  /** The caller may read nothing from before this position. */
  floor: z.object({ cursor: s.count, offset: s.count }).optional(),
  /** For `session.context`: what the session's workspace masks. */
  patterns: z.array(z.string()).optional(),
  /** For `session.start` and `session.restart` on a profile. With `run`, the session is one command of `ssh.run`. */
  ssh: z
    .object({
      dial: sshDial,
      run: z.literal(true).optional(),
      stdin: z.base64().optional(),
      stdinOpen: z.boolean().optional(),
    })
    .optional(),
  /** For `lease.grant`: the operator that `to` names. */
  grantee: vouched.optional(),
  /** For `run.start` and `suggestion.insert`: who suggested the command. The warrant is for that command. */
  suggestedBy: vouched.optional(),
});
export type ForwardedCall = z.infer<typeof forwardedCall>;

const session = z.object({ session: s.id });

/** What a relay asks of a host. */
export const HOST_CALLS = {
  /** A client's call, authorised by the relay. It answers as the method does. */
  forward: { input: forwardedCall, output: z.unknown() },
  /** Refuses as `run.start` would, the lease aside, and types nothing. It answers with the directory of the run. */
  'run.check': {
    input: session.extend({
      command: z.string(),
      cwd: z.string().optional(),
      env: s.environment,
      floor: forwardedCall.shape.floor,
    }),
    output: z.object({ cwd: s.text(4096) }),
  },
  /** The run, or with no `session` the session, that an actor has already started under an idempotency key. */
  'key.find': {
    input: z.object({ actorId: s.id, key: z.string(), session: s.id.optional() }),
    output: z.object({ id: s.id.nullable() }),
  },
  ...GLANCE_CALLS,
  ...SSH_CALLS,
  ...FILE_CALLS,
  ...TRANSFER_CALLS,
  sessions: { input: s.empty, output: z.array(sessionReport) },
  publish: { input: z.object({ session: s.ref, actor: vouched }), output: sessionReport },
  /** Answers once the relay has every event so far, typing in progress included. */
  'journal.flush': { input: s.empty, output: s.empty },
  /** A host uploads a session only once it has these. It answers with the sessions whose `recording` they changed. */
  'recording.terms': {
    input: z.object({ sessions: z.array(recordingTerms.extend({ id: s.id })) }),
    output: z.array(sessionReport),
  },
  /**
   * Like `journal.flush`, and uploads these sessions and, with `stopped`, all that were stopped: the `whole` backlog,
   * or one turn of each. It reports progress at once, and after each turn.
   */
  'recording.flush': {
    input: z.object({ sessions: z.array(s.id), stopped: z.boolean(), whole: z.boolean() }),
    output: s.empty,
  },
  /** Erases from all that the host keeps of these sessions. It answers with those that it must be asked about again. */
  'recording.erase': {
    input: z.object({ sessions: z.array(s.id), what: erasure }),
    output: z.object({ left: z.array(s.id) }),
  },
  /** Builds ahead of time what `session.context` needs for a workspace that masks these patterns. */
  'context.prepare': { input: z.object({ patterns: z.array(z.string()) }), output: s.empty },
  'lease.revoke': { input: session.extend({ id: z.string() }), output: s.empty },
  'view.drop': { input: z.object({ channel: z.uint32(), reason: z.string() }), output: s.empty },
  /** Starts the session's one live stream, and answers with the cursor of its first frame. */
  'stream.open': { input: session.extend({ channel: z.uint32() }), output: z.object({ cursor: s.count }) },
  'stream.close': { input: z.object({ channel: z.uint32() }), output: s.empty },
  /** Answers with the present position. From there on, `screen` keyframes have nothing that is out of sight now. */
  'stream.floor': { input: session, output: z.object({ cursor: s.count, offset: s.count }) },
  /** `data` is deflated, then base64-encoded. */
  'stream.keyframe': {
    input: session.extend({ kind: z.enum(['full', 'screens', 'screen']) }),
    output: z.object({ cursor: s.count, cols: s.cols, rows: s.rows, data: z.string() }),
  },
  /** Base64-encoded frames from `cursor` on; none if the log no longer has it. */
  'stream.read': { input: session.extend({ cursor: s.count }), output: z.array(z.string()) },
} as const;

/** What a host asks of, or tells, its relay. */
export const RELAY_CALLS = {
  /** After `hello`: every session that the relay is meant to know. */
  sync: {
    input: z.object({
      platform: s.text(64),
      version: s.text(64),
      sessions: z.array(sessionReport),
      /** Oldest first. */
      stopped: z.array(stopped).max(4000).default([]),
      /** Sessions that the host has files of and has not opened, as when a holder is slow to answer. */
      unopened: z.array(s.id).max(4000).default([]),
    }),
    output: s.empty,
  },
  'session.changed': { input: sessionReport, output: s.empty },
  'session.removed': { input: session, output: s.empty },
  /** A message from the host's local socket. Its `session` is an id. */
  notify: notificationMethods['notification.send'],
  /**
   * A `#` line that `actor` entered, or with `cut` the start of one. Progress has the status `thinking`, and then `text`
   * (Markdown) and `notice` with a message. Cancelling stops the answer. `ending` says why there is no whole answer; with
   * no progress and no `ending`, the line is a plain comment.
   */
  question: {
    input: session.extend({ actor: vouched, question: s.text(ASSISTANT.question).min(1), cut: z.boolean() }),
    output: z.object({
      ending: z.string().nullable(),
      suggestion: z.object({ command: z.string(), by: vouched }).nullable(),
    }),
  },
  /** Events in order. `journal` names the host process that wrote them; the relay stores each of its `seq` once. */
  journal: { input: z.object({ journal: s.id, events: z.array(journalEvent).max(1000) }), output: s.empty },
} as const;

export type LinkTable = Record<string, { input: z.ZodType; output: z.ZodType }>;

export type LinkHandlers<T extends LinkTable> = {
  [M in keyof T]: (
    input: z.output<T[M]['input']>,
    request: Request,
  ) => z.input<T[M]['output']> | Promise<z.input<T[M]['output']>>;
};
