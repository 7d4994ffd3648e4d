import { z } from 'zod';
import { modelName, sentRequest } from '../assistant-schemas.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

/** From the recording, and never from the model. `command` is cut to 200 characters. */
const cited = z.object({ command: z.string(), exitCode: z.int().nullable(), cursor: s.count, at: s.time });

const draft = z.object({
  model: z.string(),
  /** The model's words, in which only backticks have a meaning. One that names no real command has none. */
  statements: z.array(z.object({ text: z.string(), commands: z.array(cited) })),
  /** What the model was not shown, and what went wrong with its answer. */
  caveats: z.array(z.string()),
  /** All of the above, labelled as a draft, with links to the review page. */
  markdown: z.string(),
  sent: z.array(sentRequest),
});
export type Draft = z.infer<typeof draft>;

export const draftMethods = {
  'recording.summarise': {
    description:
      "Have the assistant's model draft what happened in a recording, each statement with its commands. Progress carries the `draft` so far, and cancelling the call stops it. Nothing is stored.",
    input: z.object({ recording: s.ref, model: modelName.optional() }),
    output: draft,
    permission: 'recording:observer',
    servedBy: 'relay',
    changes: false,
    rest: ['POST', '/recordings/:recording/summary'],
  },
} as const satisfies MethodTable;
