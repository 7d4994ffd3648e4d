import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import * as r from '../review-schemas.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

/** A session's id, or its name or `host/name`: the newest of that name. */
const one = z.object({ recording: s.ref });
const read = { permission: 'recording:observer', agents: true, servedBy: 'relay', changes: false } as const;

/** Reading recordings. */
export const recordingMethods = {
  'recording.list': {
    description: 'List the newest recordings that the caller may read, oldest first.',
    input: z.object({
      workspace: s.ref.optional(),
      host: s.ref.optional(),
      /** Only those that started before this recording: the next page. */
      before: s.id.optional(),
      limit: s.count.min(1).max(1000).default(200),
    }),
    output: z.array(r.recording),
    ...read,
    permission: 'user',
    rest: ['GET', '/recordings'],
  },
  'recording.describe': {
    description: 'Sum up a recording: who was there, and how many commands, failures and approvals it has.',
    input: one,
    output: r.recordingSummary,
    ...read,
    rest: ['GET', '/recordings/:recording'],
  },
  'recording.timeline': {
    description: "List a recording's commands, events and gaps in order, or the typing and steps within one command.",
    input: one.extend({
      /** A command's `cursor`. */
      within: s.count.optional(),
      /** The `next` of the page before. */
      page: s.text(256).optional(),
      limit: s.count.min(1).max(2000).default(500),
    }),
    output: z.object({ items: z.array(r.timelineItem), next: z.string().nullable() }),
    ...read,
    rest: ['GET', '/recordings/:recording/timeline'],
  },
  'recording.read': {
    description: 'Read chunks: from the last keyframe up to `time` or `cursor`, or those that go on `after` a cursor.',
    input: one.extend({ time: r.instant.optional(), cursor: s.count.optional(), after: s.count.optional() }),
    output: z.object({ chunks: z.array(r.chunk) }),
    ...read,
    rest: ['GET', '/recordings/:recording/chunks'],
  },
  'recording.text': {
    description: "Read the output between two offsets, such as a command's, as a person would. A long one is cut.",
    input: one.extend({
      since: s.count.default(0),
      until: s.count.optional(),
      maxChars: s.count.min(200).max(LIMITS.callData).default(30_000),
    }),
    output: z.object({ text: z.string(), truncated: z.boolean() }),
    ...read,
    rest: ['GET', '/recordings/:recording/text'],
  },
  'recording.move': {
    description: 'Move an ended session, with its recording, to any workspace where the caller is an operator.',
    input: one.extend({ workspace: s.ref }),
    output: r.recording,
    permission: 'recording:manager',
    servedBy: 'relay',
    changes: true,
    audit: ['workspace'],
    rest: ['PUT', '/recordings/:recording/workspace'],
  },
} as const satisfies MethodTable;
