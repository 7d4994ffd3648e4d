import { PtylineError, toPtylineError } from '@ptyline/protocol';
import type { Invocation } from './invocation.ts';
import { explainLocalOnly } from './local-only.ts';
import { chooseRelay } from './login.ts';

/**
 * As every release words it: an older side is what this looks for, and that can send no new field. A relay names an old
 * host itself, and `call` adds to it, since its method may be a typo.
 */
const LACKS_METHOD = /^There is no method .* may be an older version\.$/;

/** What a command has thrown, with what the person can do about it. */
export function explainFailure(invocation: Invocation, thrown: unknown): Promise<PtylineError> {
  return explainLocalOnly(invocation, explainTooOld(invocation, toPtylineError(thrown)));
}

/** Says what to upgrade, when the other side lacks a method that a command needs. */
function explainTooOld(invocation: Invocation, error: PtylineError): PtylineError {
  if (error.code !== 'unknown_method' || !LACKS_METHOD.test(error.message)) return error;
  return new PtylineError(
    error.code,
    invocation.options.local || !chooseRelay(invocation)
      ? 'The host that runs on this machine is too old for this. Run "ptyline host stop" and try again. Sessions keep running.'
      : 'The relay is too old for this. Upgrade ptyline there.',
  );
}
