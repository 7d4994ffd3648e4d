import { z } from 'zod';
import * as r from '../review-schemas.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const pausing = {
  input: z.object({ session: s.ref }),
  output: s.session,
  permission: 'session:manager',
  servedBy: 'both',
  changes: true,
  audit: 'journal',
} as const;

/** What is recorded, and for how long it is kept. */
export const keepingMethods = {
  'recording.pause': {
    description: 'Stop recording a session. What it shows until it is resumed never leaves its host.',
    ...pausing,
    rest: ['PUT', '/sessions/:session/pause'],
  },
  'recording.resume': {
    description: 'Record a paused session again.',
    ...pausing,
    rest: ['DELETE', '/sessions/:session/pause'],
  },
  'recording.settings': {
    description: 'Say whether a workspace records, for how long it keeps recordings, and how much they take.',
    input: z.object({ workspace: s.ref }),
    output: r.recordingSettings,
    permission: 'workspace:observer',
    agents: true,
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/workspaces/:workspace/recording'],
  },
  'recording.configure': {
    description: "Change a workspace's recording settings. What is left out stays as it is.",
    input: z.object({
      workspace: s.ref,
      record: z.boolean().optional(),
      retentionDays: s.count.min(1).max(36_500).nullable().optional(),
      patterns: z.array(s.text(1024).min(1)).max(64).optional(),
    }),
    output: r.recordingSettings,
    permission: 'workspace:admin',
    servedBy: 'relay',
    changes: true,
    audit: ['record', 'retentionDays'],
    rest: ['PUT', '/workspaces/:workspace/recording'],
  },
  'recording.delete': {
    description: "Delete an ended session's recording. Its commands and audit rows stay.",
    input: z.object({ recording: s.ref }),
    output: s.empty,
    permission: 'recording:admin',
    servedBy: 'relay',
    changes: true,
    audit: [],
    rest: ['DELETE', '/recordings/:recording'],
  },
} as const satisfies MethodTable;
