import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const one = z.object({ session: s.ref });
const settleMs = s.count.max(LIMITS.settleWait).default(0);

/** Reading a session and typing into it, with no view attached. */
export const screenMethods = {
  'session.view': {
    description: 'Read the screen as text, once output has been quiet for `settleMs`.',
    input: one.extend({ settleMs }),
    output: z.object({
      cols: s.cols,
      rows: s.rows,
      cursor: s.hostSession.shape.cursor,
      lines: z.array(z.string()),
      offset: s.count,
      ...s.hostSession.pick({ state: true, alive: true, exitCode: true, signal: true }).shape,
    }),
    permission: 'session:observer',
    agents: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/sessions/:session/view'],
  },
  'session.output': {
    description:
      'Read a page of raw output, base64-encoded. `offset` is past `since` where the bytes between are not kept.',
    input: one.extend({
      since: s.count.default(0),
      tailLines: s.count.optional(),
      settleMs,
      /** With nothing after `since`, how long to wait for more. */
      waitMs: s.count.max(20_000).default(0),
    }),
    output: z.object({ data: z.string(), offset: s.count, next: s.count, end: s.count, alive: z.boolean() }),
    permission: 'session:observer',
    agents: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/sessions/:session/output'],
  },
  'session.write': {
    description: 'Type into a session, taking its lease if that is free.',
    input: one.extend({ data: z.string(), encoding: z.enum(['utf8', 'base64']).default('utf8') }),
    output: z.object({ bytes: s.count, offset: s.count }),
    permission: 'session:operator',
    agents: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
    rest: ['POST', '/sessions/:session/input'],
  },
  'session.resize': {
    description: "Set a session's size, taking its lease if that is free.",
    input: one.extend({ cols: s.cols, rows: s.rows }),
    output: s.session,
    permission: 'session:operator',
    agents: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
    rest: ['PUT', '/sessions/:session/size'],
  },
} as const satisfies MethodTable;
