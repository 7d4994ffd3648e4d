import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const finding = z.object({
  kind: z.enum(['row', 'head', 'chunk', 'recording', 'command']),
  message: z.string(),
  /** Where it is, as far as these apply: an audit row's id, a recording's id and a chunk's number. */
  row: z.number().nullable(),
  recording: z.string().nullable(),
  chunk: z.number().nullable(),
});

export const evidenceMethods = {
  'audit.head': {
    description: "Give the hash of the audit log's newest row, to keep elsewhere and verify against later.",
    input: s.empty,
    output: z.object({ rows: s.count, head: z.string() }),
    permission: 'relay:admin',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/audit/head'],
  },
  'audit.verify': {
    description: "Check the audit log's hash chain, the recordings, and that earlier heads are still in the log.",
    input: z.object({
      heads: z
        .array(z.string().regex(/^[0-9a-fA-F]{64}$/, 'a head is 64 hex digits'))
        .max(10_000)
        .default([]),
    }),
    output: z.object({
      ok: z.boolean(),
      /** These two are of the chain before `firstBadRow`. */
      rows: s.count,
      head: z.string(),
      firstBadRow: s.count.nullable(),
      recordings: s.count,
      chunks: s.count,
      /** The first hundred, and how many more there are. */
      findings: z.array(finding),
      moreFindings: s.count,
    }),
    permission: 'relay:admin',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/audit/verification'],
  },
} as const satisfies MethodTable;
