import { z } from 'zod';
import { filePath } from '../files.ts';
import * as s from '../schemas.ts';
import { sinkTerms, sourceTerms, transferFailure } from '../transfer/steps.ts';
import { placeFields } from './files.ts';
import type { MethodTable } from './method.ts';
import { promisedEntries } from './promised.ts';

const onPlace = { permission: 'place:operator', agents: true, servedBy: 'relay' } as const;
const { force, again } = sinkTerms.shape;

/** `ticket` is the bearer token for this transfer's steps, and for nothing else. `path` is absolute. */
const opened = z.object({ transfer: s.id, ticket: z.string(), path: filePath });

export const transferMethods = {
  'transfer.upload': {
    description: 'Open the receiving end of a transfer, whose steps go by HTTP. "ptyline cp" does all of that.',
    input: sinkTerms.extend({ ...placeFields, promised: promisedEntries.optional() }),
    output: opened,
    ...onPlace,
    changes: true,
    /** Each file is audited as it arrives. */
    audit: [],
    secret: true,
    rest: ['POST', '/places/:place/uploads'],
  },
  'transfer.download': {
    description: 'Open the sending end of a transfer, whose steps go by HTTP. "ptyline cp" does all of that.',
    input: sourceTerms.extend(placeFields),
    output: opened,
    ...onPlace,
    changes: false,
    secret: true,
    rest: ['POST', '/places/:place/downloads'],
  },
  'file.copy': {
    description:
      'Copy a file of any size, or with `recursive` a directory, to `to` on the same place or on `toPlace`; into `to` if that is a directory. It replaces a file only with `force`. What fails inside a directory is listed in `failures`. A repeat takes up a copy that was cut off.',
    input: sourceTerms.extend({ ...placeFields, to: filePath, toPlace: s.ref.optional(), force, again }),
    output: z.object({
      place: z.string(),
      from: filePath,
      toPlace: z.string(),
      /** Where the copy is. */
      path: filePath,
      files: s.count,
      bytes: s.count,
      /** Less than `bytes` if it took up an earlier copy. */
      sent: s.count,
      /** Of a single file. */
      sha256: z.string().nullable(),
      failures: z.array(transferFailure),
    }),
    ...onPlace,
    changes: true,
    audit: ['place', 'from', 'toPlace', 'path', 'files', 'bytes', 'force'],
    rest: ['POST', '/places/:place/copy'],
  },
} as const satisfies MethodTable;
