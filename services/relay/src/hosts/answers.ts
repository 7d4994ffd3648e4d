import { PtylineError } from '@ptyline/protocol';
import type { z } from 'zod';
import type { Named } from '../audit/log.ts';

/** A host's answer is checked like any input. */
export function checkAnswer<S extends z.ZodType>(host: Named, schema: S, answer: unknown): z.output<S> {
  const result = schema.safeParse(answer);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join('.').slice(0, 80) || 'the top';
  throw new PtylineError(
    'bad_frame',
    `The host ${host.name} gave a malformed answer (at ${field}). Check that it runs the relay's version of ptyline.`,
  );
}
