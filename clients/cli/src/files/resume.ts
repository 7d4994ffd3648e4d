import { hasCode, PtylineError, shellWords } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';
import { targetFor, type Side } from './sides.ts';

const wordOf = ({ place, path }: Side): string => (place === null ? path : `${place}:${path}`);

/**
 * Gives an error that waits for approval the command that resumes it. That leaves out the sources before `at`, which are
 * done and would each ask again. `target` is the destination as it was given, if there is one.
 */
export function withResume(
  invocation: Invocation,
  error: unknown,
  sources: Side[] = [],
  at = 0,
  target?: Side,
): unknown {
  if (!hasCode(error, 'awaiting_approval')) return error;
  const args = [...invocation.args];
  const replace = (index: number, ...words: string[]): unknown => index >= 0 && args.splice(index, 1, ...words);
  for (const done of sources.slice(0, at)) replace(args.indexOf(wordOf(done)));
  // Several sources go into a directory, and so must the last one alone.
  if (target && at > 0 && at === sources.length - 1)
    replace(args.lastIndexOf(wordOf(target)), wordOf(targetFor(sources, target)));
  const { code, handle } = error;
  const lines = [
    `A person must approve this first, as ${handle}. Wait for that with: ptyline approvals wait ${handle}`,
    `Then resume with: ptyline ${shellWords(args)}`,
  ];
  return new PtylineError(code, lines.join('\n'), handle);
}
