import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const request = z.object({
  session: s.ref,
  command: s.text(LIMITS.commandLength).min(1),
  /** These two hold for this command alone. */
  cwd: s.text(4096).optional(),
  env: s.environment.default({}),
});
const one = z.object({ run: s.id });
const reading = {
  timeoutMs: s.timeoutMs,
  /** Longer output is cut in the middle. */
  maxChars: s.count.min(200).max(LIMITS.callData).default(30_000),
};
const hosted = { agents: true, servedBy: 'both' } as const;
const change = { ...hosted, permission: 'session:operator', changes: true, audit: 'journal' } as const;
const read = { ...hosted, permission: 'session:observer', changes: false } as const;

/** Commands in a session's live shell. */
export const runMethods = {
  'run.exec': {
    description: 'Run a command in the live shell and wait for its exit code and output. A time-out leaves it running.',
    input: request.extend({ ...reading, untilInput: z.boolean().default(false) }),
    output: s.runOutput,
    ...change,
    rest: ['POST', '/sessions/:session/exec'],
  },
  'run.start': {
    description: 'Start a command in the live shell, and return its handle at once.',
    input: request,
    output: s.run,
    ...change,
    rest: ['POST', '/sessions/:session/runs'],
  },
  'run.status': {
    description: 'Describe a run.',
    input: one,
    output: s.run,
    ...read,
    rest: ['GET', '/runs/:run'],
  },
  'run.wait': {
    description:
      'Wait until a run ends or seems to want input. Gives the output that is new to you, or that after `since`.',
    input: one.extend({ since: s.count.optional(), ...reading, untilInput: z.boolean().default(true) }),
    output: s.runOutput,
    ...read,
    rest: ['GET', '/runs/:run/output'],
  },
  'run.cancel': {
    description: 'Interrupt a run as Ctrl-C would, or withdraw one that awaits approval.',
    input: one,
    output: s.run,
    ...change,
    rest: ['DELETE', '/runs/:run'],
  },
  'command.list': {
    description: "List a session's latest commands as its shell reported them, whoever typed them, oldest first.",
    input: z.object({ session: s.ref, limit: s.count.min(1).max(1000).default(100) }),
    output: z.array(s.command),
    ...read,
    rest: ['GET', '/sessions/:session/commands'],
  },
  'command.history': {
    description: 'List the newest commands that match, in any session that the caller may read, oldest first.',
    input: z.object({
      /** Stopped ones too. A name means the newest session of that name. */
      session: s.ref.optional(),
      workspace: s.ref.optional(),
      actor: s.ref.optional(),
      since: s.time.optional(),
      failed: z.boolean().optional(),
      /** The `next` of the page before, which has the newer commands. */
      page: s.text(256).optional(),
      limit: s.count.min(1).max(1000).default(100),
    }),
    output: z.object({ commands: z.array(s.listedCommand), next: z.string().nullable() }),
    ...read,
    permission: 'user',
    rest: ['GET', '/commands'],
  },
} as const satisfies MethodTable;
