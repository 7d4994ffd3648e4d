import { z } from 'zod';
import * as r from '../review-schemas.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';
import { sessionMethods } from './sessions.ts';

/** A GET of `path` gives the file. */
const file = z.object({ path: z.string(), filename: z.string() });

/** Recordings and the audit log as files. */
export const exchangeMethods = {
  'recording.export': {
    description: 'Say where to download a recording as a file, which is streamed.',
    input: z.object({
      recording: s.ref,
      format: z.enum(['cast', 'text', 'raw', 'markdown', 'html']).default('cast'),
      /** Of asciicast. */
      version: s.count.min(2).max(3).default(2),
    }),
    output: file.extend({ warnings: z.array(z.string()) }),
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
  'audit.export': {
    description: 'Say where to download the audit rows that the caller may see and that match, as a file.',
    input: sessionMethods['audit.list'].input
      .omit({ before: true, after: true, oldest: true, limit: true })
      .extend({ format: z.enum(['jsonl', 'csv']).default('jsonl') }),
    output: file,
    permission: 'user',
    agents: true,
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/audit/export'],
  },
} as const satisfies MethodTable;
