import type { Client } from '@ptyline/client';
import { isAuthError, isOverSsh, LIMITS, shellWords, type Progress, type Run, type RunOutput } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, seconds, variable, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import { explainFailure } from '../failure.ts';
import { usage, type Invocation } from '../invocation.ts';
import { withStreams } from '../remote/streams.ts';

const UNFINISHED = 124;
const NOT_RUN = 125;

interface Placing {
  cwd?: string;
  env?: Record<string, string>;
}
interface Reading {
  timeout?: number;
  maxChars?: number;
  since?: number;
}

/** Commands in a session's live shell. */
export function addRunCommands(program: Command, invocation: Invocation): void {
  const starting = (name: string, description: string, ...lines: string[]): Command =>
    examples(
      program.command(name).usage('[SESSION] [options] [--] COMMAND').argument('[WORDS...]').description(description),
      ...lines,
    )
      .option('--cwd <D>', 'the directory, for this command alone')
      .option('--env <K=V>', 'a variable, for this command alone; may be repeated', variable);
  const reading = (command: Command): Command =>
    command
      .option('--timeout <D>', 'how long to wait; the command goes on after that (default: 30)', seconds)
      .option('--max-chars <N>', 'longer output is cut in the middle (default: 30000)', wholeNumber);
  const onRun = (name: string, description: string, ...lines: string[]): Command =>
    examples(program.command(name).argument('<RUN>').description(description), ...lines);

  reading(
    starting(
      'exec',
      "run a command in a session's shell, print its output, and exit with its code",
      "ptyline exec build 'make test 2>&1 | tail'",
      'ptyline exec -s build --cwd web --env CI=1 --timeout 10m -- npm test',
    ),
  ).action((words: string[], { cwd, env, timeout = LIMITS.defaultWait, maxChars }: Placing & Reading) => {
    const request = { ...target(invocation, words), cwd, env, timeoutMs: timeout, maxChars };
    return follow(invocation, (client, progress) => client.insist('run.exec', request, { progress }));
  });

  starting('run', "start a command in a session's shell, and print its handle", "ptyline run build 'make all'").action(
    (words: string[], { cwd, env }: Placing) => {
      const request = { ...target(invocation, words), cwd, env };
      return using(connect(invocation), async (client) => {
        const run = await client.insist('run.start', request);
        invocation.result(run, run.runId);
        if (run.status !== 'done') invocation.note(explain(invocation, run));
        if (run.status === 'denied' || run.status === 'lost') process.exitCode = 1;
      });
    },
  );

  reading(
    onRun(
      'run-wait',
      'wait until a run ends or wants input, and print its new output',
      'ptyline run-wait RUN --timeout 10m',
    ),
  )
    .option('--since <OFFSET>', 'from this byte offset; 0 gives all of its output', wholeNumber)
    .action((run: string, { timeout = LIMITS.defaultWait, since, maxChars }: Reading) =>
      follow(invocation, (client, progress) => {
        const waiting = { timeoutMs: timeout, maxChars };
        const wait = (reading: typeof waiting) => client.insist('run.wait', { run, since, ...reading }, { progress });
        return isOverSsh(run) ? withStreams(invocation, client, { ...waiting, progress }, wait) : wait(waiting);
      }),
    );

  onRun('run-status', 'describe a run', 'ptyline run-status RUN --json').action((runId: string) =>
    using(connect(invocation), async (client) => {
      const run = await client.insist('run.status', { run: runId });
      const facts = {
        status: run.status,
        command: run.command,
        by: run.actor.name,
        cwd: run.cwd,
        exit_code: run.exitCode,
        reason: run.reason,
        approval: run.approvalId,
        taken_over_by: run.takenOverBy,
        waiting_for_input: run.waitingForInput || null,
      };
      invocation.result(
        run,
        ...Object.entries(facts).flatMap(([name, value]) => (value === null ? [] : `${name}: ${value}`)),
      );
    }),
  );

  onRun('run-cancel', 'interrupt a run as Ctrl-C would', 'ptyline run-cancel RUN').action((runId: string) =>
    using(connect(invocation), async (client) => {
      const run = await client.insist('run.cancel', { run: runId });
      invocation.result(run, run.status);
      if (run.status !== 'running') return;
      invocation.note(
        `ptyline: It was sent Ctrl-C, and is still running. End it with: ${again(invocation)} signal KILL -s ${run.sessionId}`,
      );
      process.exitCode = 1;
    }),
  );
}

/** One word is a command line. Several are its arguments, and stay apart as they were given. */
function target(invocation: Invocation, words: string[]): { session: string; command: string } {
  const { afterDashes, options } = invocation;
  const named = afterDashes
    ? words.length - afterDashes.length
    : Number(words.length > 1 && options.session === undefined);
  const command = words.slice(named);
  if (named > 1 || !command[0]) throw usage("Give one command, as in: ptyline exec SESSION -- 'make test'");
  return {
    session: invocation.session(named ? words[0] : undefined),
    command: command.length > 1 ? shellWords(command) : command[0],
  };
}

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

function explain(invocation: Invocation, run: Run): string {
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
function again({ options: { local, agent } }: Invocation): string {
  return shellWords(['ptyline', ...(local ? ['--local'] : []), ...(agent ? ['--agent', agent] : [])]);
}
