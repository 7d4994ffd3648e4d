import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const one = z.object({ session: s.ref });

export const sessionMethods = {
  'session.start': {
    description:
      "Start a program, or a shell, in a new session. With no workspace it is private, or in an agent's own.",
    input: z.object({
      name: s.name.optional(),
      host: s.ref.optional(),
      workspace: s.ref.default('private'),
      ssh: s.ref.optional().describe('An SSH profile: the session is on its server, and in its host and workspace'),
      command: z
        .array(s.text(256 * 1024))
        .max(4096)
        .default([]),
      cols: s.cols.default(80),
      rows: s.rows.default(24),
      term: z
        .string()
        .regex(/^[\w.+-]{1,64}$/, 'is not a terminal name')
        .default('xterm-256color'),
      cwd: s.text(4096).optional(),
      env: s.environment.default({}),
      ticket: s.secret.optional(),
      traits: s.traits.optional(),
      replace: z.boolean().default(false),
    }),
    output: s.session,
    permission: 'workspace:operator',
    agents: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
    rest: ['POST', '/sessions'],
  },
  'session.list': {
    description: 'List the sessions that the caller may watch.',
    input: s.empty,
    output: z.array(s.session),
    permission: 'user',
    agents: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/sessions'],
  },
  'session.status': {
    description: 'Describe one session.',
    input: one,
    output: s.session,
    permission: 'session:observer',
    agents: true,
    guests: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/sessions/:session'],
  },
  'session.rename': {
    description: 'Rename a session.',
    input: one.extend({ name: s.name }),
    output: s.session,
    permission: 'session:manager',
    agents: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
    rest: ['PUT', '/sessions/:session/name'],
  },
  'session.move': {
    description: 'Move a session to a workspace that its host is open to.',
    input: one.extend({
      workspace: s.ref,
      /** False hides all that came before from everyone but its owner. True shows it again. */
      history: z.boolean().optional(),
    }),
    output: s.session,
    permission: 'session:manager',
    servedBy: 'relay',
    changes: true,
    audit: ['workspace', 'history'],
    rest: ['PUT', '/sessions/:session/workspace'],
  },
  'session.publish': {
    description: "Show the relay a session that is older than its host's enrolment, in the caller's private workspace.",
    input: one.extend({ host: s.ref }),
    output: s.session,
    permission: 'host:owner',
    servedBy: 'relay',
    changes: true,
    audit: [],
    rest: ['POST', '/hosts/:host/sessions/:session'],
  },
  'session.restart': {
    description: 'Stop a session, and start its command again under its name and in its directory, as a new session.',
    input: one.extend({
      ticket: s.secret.optional(),
      /** A shell starts in the directory that it was last in, if that still exists. */
      lastDirectory: z.boolean().optional(),
    }),
    output: s.session,
    permission: 'session:manager',
    agents: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
    rest: ['POST', '/sessions/:session/restart'],
  },
  'session.stop': {
    description: "End a session's program and free its name.",
    input: one,
    output: s.session,
    permission: 'session:manager',
    agents: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
    rest: ['DELETE', '/sessions/:session'],
  },
  'session.step': {
    description: "Report a step of an agent that runs inside a session. It is recorded as that agent's own word.",
    input: one.extend({ agent: s.name, ...s.step.shape }),
    output: s.empty,
    permission: 'local',
    servedBy: 'local',
    changes: true,
    audit: 'journal',
  },

  'audit.list': {
    description: 'Read the newest audit rows that the caller may see and that match, oldest first.',
    input: z.object({
      session: s.ref.optional(),
      actor: s.ref.optional(),
      /** An action, or a group such as `lease`. */
      action: s.ref.optional(),
      outcome: s.auditRow.shape.outcome.optional(),
      since: s.time.optional(),
      /** Only rows with a smaller id: the next page. */
      before: s.count.optional(),
      /** Only rows with a larger id: what is new since an earlier read. */
      after: s.count.optional(),
      /** The oldest that match, and not the newest: with `after`, that pages forwards. */
      oldest: z.boolean().optional(),
      limit: s.count.min(1).max(1000).default(200),
    }),
    output: z.array(s.auditRow),
    permission: 'user',
    agents: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/audit'],
  },
  'events.watch': {
    description: 'Send this socket an event whenever something that the caller can list changes.',
    input: s.empty,
    output: s.empty,
    permission: 'user',
    agents: true,
    servedBy: 'both',
    changes: false,
  },
} as const satisfies MethodTable;
