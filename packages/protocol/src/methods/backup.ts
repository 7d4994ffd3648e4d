import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

export const backupMethods = {
  'backup.create': {
    description: 'Say where to download a backup of the whole database, which is streamed. The download is audited.',
    input: s.empty,
    /** A GET of `path` gives the file. */
    output: z.object({ path: z.string(), filename: z.string() }),
    permission: 'relay:admin',
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/backup'],
  },
} as const satisfies MethodTable;
