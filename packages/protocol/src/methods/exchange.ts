import { z } from 'zod';
import * as r from '../review-schemas.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

/** Recordings as files. */
export const exchangeMethods = {
  'recording.export': {
    description: 'Say where to download a recording as a file, which is streamed.',
    input: z.object({
      recording: s.ref,
      format: z.enum(['cast', 'text', 'raw', 'markdown', 'html']).default('cast'),
      /** Of asciicast. */
      version: s.count.min(2).max(3).default(2),
    }),
    /** A GET of `path` gives the file. */
    output: z.object({ path: z.string(), filename: z.string() }),
    permission: 'recording:observer',
    agents: true,
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/recordings/:recording/export'],
  },
  'recording.import': {
    description: 'Store an asciicast as a recording. A large one is the body of POST /api/v1/recordings/file instead.',
    input: z.object({ workspace: s.ref.default('private'), name: s.name.optional(), cast: z.string().optional() }),
    output: r.recording.extend({ warnings: z.array(z.string()) }),
    permission: 'workspace:operator',
    servedBy: 'relay',
    changes: true,
    audit: ['name'],
    rest: ['POST', '/recordings'],
  },
} as const satisfies MethodTable;
