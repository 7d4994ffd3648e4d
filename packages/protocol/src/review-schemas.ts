import { z } from 'zod';
import * as s from './schemas.ts';

/** Unix milliseconds, on the clock of the session's host. */
export const instant = s.count;

export const recording = z.object({
  /** Its session's. */
  id: s.id,
  name: z.string(),
  /** Null for one that was imported. */
  host: z.string().nullable(),
  workspace: z.string(),
  owner: z.string(),
  /** `uploading`: the session has ended, and its host has more. `offline`: the host is away, and may have more. */
  state: z.enum(['live', 'uploading', 'offline', 'ended']),
  /** From the caller's floor, if they have one, to the last thing stored. */
  startedAt: s.time,
  endedAt: s.time,
  cursor: s.count,
  endCursor: s.count,
  /** Null until the program has ended, and if how it ended is not known. */
  exitCode: z.int().nullable(),
  signal: z.string().nullable(),
  outputBytes: s.count,
  storedBytes: s.count,
  /** Grows with each erasure, after which anything that was read before is out of date. */
  generation: s.count,
  can: z.object({ manage: z.boolean(), erase: z.boolean() }),
});
export type Recording = z.infer<typeof recording>;

export const recordingSummary = recording.extend({
  /** Everyone who typed, ran or watched. */
  actors: z.array(s.actor.extend({ commands: s.count, failures: s.count, steps: s.count, typedBytes: s.count })),
  commands: s.count,
  failures: s.count,
  approvals: z.object({ approved: s.count, denied: s.count }),
  gaps: s.count,
});
export type RecordingSummary = z.infer<typeof recordingSummary>;

/** `lost`: the host could not log it. `off`: the workspace was not recording. `full`: its quota was used up. */
export const gapKind = z.enum(['lost', 'paused', 'off', 'full', 'erased']);
export type GapKind = z.infer<typeof gapKind>;

/** `cursor` is null for what happened at the relay, such as an approval: seek to those by `at`. */
const happening = { at: s.time, cursor: s.count.nullable() };

export const timelineItem = z.discriminatedUnion('kind', [
  s.listedCommand.extend({
    kind: z.literal('command'),
    at: s.time,
    /** How many stretches of typing and steps there are `within` it. */
    inside: s.count,
  }),
  /** An audit row: the start and the end, a change of control, an approval, a pause, an erasure. */
  z.object({ kind: z.literal('event'), ...happening, action: z.string(), actor: s.actor, details: s.details }),
  z.object({ kind: z.literal('gap'), ...happening, until: s.time, cause: gapKind, reason: z.string(), bytes: s.count }),
  z.object({ kind: z.literal('typing'), ...happening, until: s.time, actor: s.actor, bytes: s.count }),
  z.object({ kind: z.literal('step'), ...happening, actor: s.actor, step: s.step }),
]);
export type TimelineItem = z.infer<typeof timelineItem>;

/** A stretch of a recording. docs/recording-format.md gives the form of `keyframe` and `data`. */
export const chunk = z.object({
  cursor: s.count,
  offset: s.count,
  time: instant,
  endCursor: s.count,
  endOffset: s.count,
  endTime: instant,
  /** The size at its start. */
  cols: s.cols,
  rows: s.rows,
  /** Both are deflated, then base64-encoded. */
  keyframe: z.string().nullable(),
  data: z.string(),
});
export type WireChunk = z.infer<typeof chunk>;

export const hit = z.object({
  kind: z.enum(['output', 'command']),
  session: z.string(),
  sessionId: s.id,
  host: z.string().nullable(),
  workspace: z.string(),
  /** The line or the command. A long one is cut around the match. */
  line: z.string(),
  /** A moment at which it shows. */
  at: s.time,
  offset: s.count,
  cursor: s.count,
  /** The command that it is or came from, and its author, where that is known. */
  command: z.string().nullable(),
  actor: s.actor.nullable(),
});
export type Hit = z.infer<typeof hit>;

export const recordingSettings = z.object({
  workspace: z.string(),
  record: z.boolean(),
  /** Null keeps recordings until they are deleted. */
  retentionDays: s.count.nullable(),
  /** Regular expressions whose matches are masked. Only an admin is given them, since one may spell out a secret. */
  patterns: z.array(z.string()).nullable(),
  usedBytes: s.count,
  quotaBytes: s.count,
  warning: z.string().nullable(),
});
export type RecordingSettings = z.infer<typeof recordingSettings>;
