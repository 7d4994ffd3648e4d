import { isOverSsh, LIMITS, shellWords } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples, seconds, variable, wholeNumber } from '../arguments.ts';
import { connect, using } from '../connect.ts';
import { again, explain, follow } from '../follow.ts';
import { usage, type Invocation } from '../invocation.ts';
import { withStreams } from '../remote/streams.ts';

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
