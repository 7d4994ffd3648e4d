import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const one = z.object({ session: s.ref });
/** The caller's attached view, if the lease is for one. */
const withView = one.extend({ view: s.id.optional() });
const channel = z.uint32();
const terminal = { cols: s.cols, rows: s.rows, traits: s.traits.default({}) };
const leaseChange = {
  output: s.session,
  permission: 'session:operator',
  servedBy: 'both',
  changes: true,
  audit: 'journal',
} as const;

/** The lease, and the views that can hold it. */
export const controlMethods = {
  'lease.request': {
    description: 'Take the lease if it is free or already yours; otherwise ask its holder.',
    input: withView,
    ...leaseChange,
    agents: true,
    guests: true,
    rest: ['POST', '/sessions/:session/lease/request'],
  },
  'lease.take': {
    description:
      "Take the lease if it is free, already yours or an agent's. The session's owner and workspace admins can force it.",
    input: withView.extend({ force: z.boolean().default(false) }),
    ...leaseChange,
    agents: true,
    guests: true,
    rest: ['POST', '/sessions/:session/lease/take'],
  },
  'lease.grant': {
    description: 'Hand the lease to an operator, or lend it to an agent. With `forMs` it comes back after that time.',
    input: one.extend({
      to: s.ref,
      forMs: z
        .int()
        .min(100)
        .max(7 * 86_400_000, 'a timed grant lasts at most 7d')
        .optional(),
    }),
    ...leaseChange,
    rest: ['POST', '/sessions/:session/lease/grant'],
  },
  'lease.handBack': {
    description: 'Let in again the agents from whom control was taken, with what they had and no more.',
    input: one,
    ...leaseChange,
    rest: ['POST', '/sessions/:session/lease/hand-back'],
  },
  'lease.deny': {
    description: 'Decline a request for the lease.',
    input: one.extend({ to: s.ref }),
    ...leaseChange,
    rest: ['POST', '/sessions/:session/lease/deny'],
  },
  'lease.release': {
    description: 'Give up the lease, or withdraw your request for it.',
    input: one,
    ...leaseChange,
    agents: true,
    guests: true,
    rest: ['DELETE', '/sessions/:session/lease'],
  },

  'view.attach': {
    description: "Start a session's frames on a channel of this socket: from `cursor`, or else from a full keyframe.",
    input: one.extend({
      channel,
      /** Chosen by the client and kept across reconnections, so that a lease finds its view again. */
      view: s.id,
      client: s.text(32).default('api'),
      cursor: s.count.optional(),
      readOnly: z.boolean().default(false),
      /** `free`: if no live view holds the lease for anyone. `own`: from the caller's other view too. */
      take: z.enum(['no', 'free', 'own', 'force']).default('no'),
      ...terminal,
    }),
    output: s.session,
    permission: 'session:observer',
    agents: true,
    guests: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
  },
  'view.update': {
    description: "Report a view's size and traits. They apply to the session only while that view holds the lease.",
    input: z.object({ channel, ...terminal }),
    output: s.empty,
    permission: 'user',
    agents: true,
    guests: true,
    servedBy: 'both',
    changes: false,
  },
  'view.refresh': {
    description: 'Send a view a full keyframe; or with `skip`, the present screen in place of what it is behind by.',
    input: z.object({ channel, skip: z.boolean().default(false) }),
    output: s.empty,
    permission: 'user',
    agents: true,
    guests: true,
    servedBy: 'both',
    changes: false,
  },
  'view.detach': {
    description: 'End a view.',
    input: z.object({ channel }),
    output: s.empty,
    permission: 'user',
    agents: true,
    guests: true,
    servedBy: 'both',
    changes: true,
    audit: 'journal',
  },
} as const satisfies MethodTable;
