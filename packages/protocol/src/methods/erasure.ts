import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

/** How many of each were changed, and the hosts that have yet to erase from their spools, as when offline. */
const erased = z.object({
  recordings: s.count,
  commands: s.count,
  auditRows: s.count,
  /** The workspace's notes showed the text. */
  notes: z.boolean().optional(),
  pendingHosts: z.array(z.string()),
  /** Where a text was drawn in pieces. A replay still shows it there, until that stretch is erased. */
  redrawn: z.array(z.object({ session: z.string(), sessionId: s.id, at: s.time })),
});

export const erasureMethods = {
  'recording.eraseText': {
    description: "Mask a text in all that is stored of a workspace's sessions, or of one, and in their hosts' spools.",
    input: z.object({
      workspace: s.ref,
      recording: s.ref.optional(),
      text: s.text(8192).min(4, 'give at least 4 characters'),
    }),
    output: erased,
    permission: 'workspace:admin',
    servedBy: 'relay',
    changes: true,
    audit: ['recordings', 'commands', 'auditRows', 'notes'],
    rest: ['POST', '/workspaces/:workspace/erasures'],
  },
  'recording.eraseStretch': {
    description: "Erase a stretch of time from all that is stored of a session, and from its host's spool.",
    input: z.object({ recording: s.ref, from: s.time, to: s.time }),
    output: erased,
    permission: 'recording:admin',
    servedBy: 'relay',
    changes: true,
    audit: ['from', 'to', 'commands', 'auditRows'],
    rest: ['POST', '/recordings/:recording/erasures'],
  },
} as const satisfies MethodTable;
