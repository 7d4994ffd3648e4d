import { describeRefused, hasCode, PtylineError } from '@ptyline/protocol';
import { countdown, type Use } from './tool.ts';

/** Gives the id of the approval that a call waits for, if it cannot go ahead yet. */
export function orApproval<T extends object>(calling: Promise<T>): Promise<T | string> {
  return calling.catch((error: unknown) => {
    if (hasCode(error, 'awaiting_approval') && error.handle) return error.handle;
    throw error;
  });
}

/** False if it is still unanswered after `timeoutMs`. Throws if it never will be approved. */
export async function approved(use: Use, id: string, timeoutMs: number): Promise<boolean> {
  use.say(`Waiting for a person to approve ${id}`);
  const approval = await use.call('approval.wait', { id, timeoutMs });
  const { status } = approval;
  if (status === 'pending' || status === 'approved') return status === 'approved';
  throw new PtylineError('denied', describeRefused(approval), id);
}

export function whoAnswers(id: string | null): string {
  return `Tell your user, who answers in the web app or with "ptyline approve ${id}".`;
}

/** For an act that the agent does by repeating its call, once that is approved. */
export async function onceApproved(
  use: Use,
  timeoutMs: number,
  act: () => Promise<Record<string, unknown>>,
): Promise<Record<string, unknown>> {
  for (const left = countdown(timeoutMs); ;) {
    const done = await orApproval(act());
    if (typeof done !== 'string') return done;
    if (await approved(use, done, left())) continue;
    const hint = `Nothing is done yet. ${whoAnswers(done)} Go on waiting by calling this again with the same arguments.`;
    return { status: 'awaiting_approval', approvalId: done, hint };
  }
}
