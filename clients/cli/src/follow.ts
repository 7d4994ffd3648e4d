import type { Client } from '@ptyline/client';
import { isAuthError, shellWords, type Progress, type Run, type RunOutput } from '@ptyline/protocol';
import { connect, using } from './connect.ts';
import { explainFailure } from './failure.ts';
import type { Invocation } from './invocation.ts';

const UNFINISHED = 124;
const NOT_RUN = 125;

/** Prints a run's output, and exits with its code. */
export async function follow(
  invocation: Invocation,
  call: (client: Client, progress: (progress: Progress) => void) => Promise<RunOutput>,
  open = connect,
  /** At Ctrl-C. True if it has cancelled the run. */
  interrupted?: () => Promise<boolean> | undefined,
): Promise<void> {
  let handle: string | undefined;
  let asked = false;
  const progress = ({ runId, status, message }: Progress): void => {
    handle = runId ?? handle;
    if (status !== 'awaiting_approval') return message ? invocation.note(`… ${message}`) : undefined;
    if (!asked) invocation.note(`ptyline: ${handle} is waiting for approval. ${resume(invocation, handle)}`);
    asked = true;
  };
  process.once('SIGINT', () => {
    const leave = (cancelled = false): void => {
      const fate = cancelled
        ? 'was cancelled, since its stdin was cut short.'
        : `goes on. Stop it with: ${again(invocation)} run-cancel ${handle}`;
      if (handle) invocation.note(`ptyline: ${handle} ${fate}`);
      process.exit(130);
    };
    Promise.resolve(interrupted?.()).then(leave, () => leave());
  });
  try {
    const run = await using(open(invocation), (client) => call(client, progress));
    if (invocation.options.json) invocation.result(run);
    else process.stdout.write(process.stdout.isTTY ? run.output.replace(/[^\n]$/, '$&\n') : run.output);
    const noted = run.status !== 'done' || run.takenOverBy !== null;
    // The two streams may be one, and piped output is left exact.
    if (noted && !invocation.options.json && !process.stdout.isTTY && /[^\n]$/.test(run.output)) invocation.note('');
    if (run.status === 'awaiting_approval' && asked)
      invocation.note(`ptyline: Nobody has answered ${run.approvalId} yet.`);
    else if (noted) invocation.note(explain(invocation, run));
    const unfinished = run.status === 'running' || run.status === 'awaiting_approval';
    process.exitCode = unfinished ? UNFINISHED : (run.exitCode ?? NOT_RUN);
  } catch (error) {
    invocation.fail(await explainFailure(invocation, error));
    if (handle && !isAuthError(error))
      invocation.note(`ptyline: Its handle is ${handle}. ${resume(invocation, handle)}`);
    process.exitCode = NOT_RUN;
  }
}

export function explain(invocation: Invocation, run: Run): string {
  const { runId, status, reason, takenOverBy } = run;
  const next = resume(invocation, runId);
  const state = {
    awaiting_approval: `is waiting for approval ${run.approvalId}. ${next}`,
    denied: `was denied${reason ? `: ${reason}` : '.'}`,
    running: run.waitingForInput
      ? `seems to be waiting for input. Answer with: ${again(invocation)} write -s ${run.sessionId} -e 'TEXT\\r'. ${next}`
      : `is still running. ${next}`,
    done: 'is done.',
    cancelled: `was cancelled. ${reason ?? ''}`,
    lost: `is lost, and its exit code is unknown. ${reason ?? ''}`,
  }[status];
  return `ptyline: ${takenOverBy ? `${takenOverBy} took over the terminal. ` : ''}${runId} ${state}`.trimEnd();
}

function resume(invocation: Invocation, runId: string | undefined): string {
  return `Resume with: ${again(invocation)} run-wait ${runId}`;
}

/** This command, as the same caller and by the same way. */
export function again({ options: { local, agent } }: Invocation): string {
  return shellWords(['ptyline', ...(local ? ['--local'] : []), ...(agent ? ['--agent', agent] : [])]);
}
