import { z } from 'zod';
import { filePath } from '../files.ts';
import * as s from '../schemas.ts';

const named = z.object({ path: filePath, mode: z.int().min(0).max(0o7777).optional() });

/** All that an upload will send, from its root. An approver is shown it, and the relay lets nothing else through. */
export const promisedEntries = z
  .array(
    z.discriminatedUnion('kind', [
      named.extend({ kind: z.literal('directory') }),
      named.extend({ kind: z.literal('file'), size: s.count, sha256: z.string().regex(/^[\da-f]{64}$/) }),
      named.extend({ kind: z.literal('symlink'), target: filePath }),
    ]),
  )
  .min(1);
