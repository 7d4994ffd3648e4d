import { z } from 'zod';
import { activity, layout, preview, previewsWanted, vitals } from '../room-schemas.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const workspace = z.object({ workspace: s.ref });
const read = { permission: 'user', agents: true, changes: false } as const;

const reopened = z.object({
  /** Of the new session, if it was reopened. */
  id: s.id,
  name: z.string(),
  host: z.string(),
  /** `ended`: its program ended by itself. `refused`: the caller may not restart it. */
  outcome: z.enum(['reopened', 'running', 'ended', 'refused', 'failed']),
  /** What happened or why not, in words. */
  detail: z.string(),
});

/** A workspace at a glance, and bringing it back. */
export const roomMethods = {
  'host.vitals': {
    description: "Measure the load, memory and disk of the caller's hosts. One that is offline or too old is left out.",
    input: s.empty,
    output: z.array(vitals.extend({ hostId: z.string() })),
    ...read,
    servedBy: 'both',
    rest: ['GET', '/vitals'],
  },
  'session.activities': {
    description:
      "Give the directory, foreground program and last failed command of the caller's sessions, or of those with these ids. One whose host is offline or too old is left out.",
    input: z.object({ ids: z.array(s.id).max(5000).optional() }),
    output: z.array(activity),
    ...read,
    servedBy: 'both',
    rest: ['GET', '/activities'],
  },
  'workspace.previews': {
    description:
      'Give the screens of these sessions of a workspace, leaving out each whose version is the one `seen`. It attaches no view and renews no lease. `missing` has those whose host gave no answer.',
    input: workspace.extend({ sessions: previewsWanted }),
    output: z.object({ previews: z.array(preview), missing: z.array(s.id) }),
    permission: 'workspace:observer',
    servedBy: 'relay',
    changes: false,
    rest: ['POST', '/workspaces/:workspace/previews'],
  },
  'workspace.layout': {
    description: "Give the tabs and panes of the caller's room for a workspace.",
    input: workspace,
    output: layout,
    permission: 'workspace:observer',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/workspaces/:workspace/layout'],
  },
  'workspace.arrange': {
    description: "Store the tabs and panes of the caller's room for a workspace. Nobody else sees them.",
    input: workspace.extend({ layout }),
    output: s.empty,
    permission: 'workspace:observer',
    servedBy: 'relay',
    // Like a view's size, it is how one person looks at things, and no act for the audit log.
    changes: false,
    rest: ['PUT', '/workspaces/:workspace/layout'],
  },
  'workspace.reopen': {
    description:
      "Restart a workspace's sessions that were cut off, as by a reboot, and say what became of each. With `all`, also those whose program ended by itself.",
    input: workspace.extend({
      all: z.boolean().default(false),
      /** By session id: a ticket from `host.ticket`. */
      tickets: z.record(s.id, s.secret).default({}),
    }),
    output: z.array(reopened),
    permission: 'workspace:operator',
    servedBy: 'relay',
    changes: true,
    audit: 'journal',
    rest: ['POST', '/workspaces/:workspace/reopen'],
  },
} as const satisfies MethodTable;
