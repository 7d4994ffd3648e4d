import { z } from 'zod';
import * as r from '../review-schemas.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

export const searchMethods = {
  'recording.search': {
    description: 'Find a text, in any case, in the output and commands of every session that the caller may read.',
    input: z.object({
      text: s.text(1024).min(1),
      recording: s.ref.optional(),
      workspace: s.ref.optional(),
      host: s.ref.optional(),
      actor: s.ref.optional(),
      since: s.time.optional(),
      until: s.time.optional(),
      /** The `next` of the page before. */
      page: s.text(256).optional(),
      limit: s.count.min(1).max(1000).default(100),
    }),
    /** Newest first. */
    output: z.object({ hits: z.array(r.hit), next: z.string().nullable() }),
    permission: 'user',
    agents: true,
    servedBy: 'relay',
    changes: false,
    // What is searched for may be a secret, which a URL would leave in a proxy's log.
    rest: ['POST', '/search'],
  },
} as const satisfies MethodTable;
