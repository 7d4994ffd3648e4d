import { METHODS, type Run, type RunOutput } from '@ptyline/protocol';
import { z } from 'zod';
import { whoAnswers } from '../approval.ts';
import { briefTool, CHANGES, hint, READS, tool } from '../tool.ts';

const exec = METHODS['run.exec'];
const wait = METHODS['run.wait'].input.shape;
const fields = exec.output.shape;
/** About 4,000 tokens. */
const MAX_CHARS = 16_000;
const maxChars = wait.maxChars.unwrap().default(MAX_CHARS);

const outcome = z.object({
  runId: fields.runId,
  status: z.string(),
  exitCode: fields.exitCode.unwrap().optional(),
  reason: z.string().optional(),
  hint,
});
const result = outcome.extend({
  ...exec.output.pick({ output: true, cwd: true }).shape,
  truncated: fields.truncated.optional(),
  waitingForInput: fields.waitingForInput.optional(),
  takenOverBy: z.string().optional(),
  approvalId: z.string().optional(),
});

function nextStep({ status, approvalId, takenOverBy, waitingForInput }: Run): string | undefined {
  if (takenOverBy)
    return `${takenOverBy} took over this terminal. Leave it alone: watch with view_screen, or wait with request_control.`;
  switch (status) {
    case 'awaiting_approval':
      return `${whoAnswers(approvalId)} Go on waiting with wait_run.`;
    case 'denied':
      return 'It did not run. Do not try it another way: follow the reason, or ask your user.';
    case 'lost':
      return 'Its outcome is unknown. Look with view_screen before running it again.';
    case 'running':
      return waitingForInput
        ? 'It seems to want input. Answer with type, then use wait_run.'
        : 'It is still running. Go on with wait_run, or end it with cancel_run.';
    default:
      return undefined;
  }
}

function outcomeOf(run: Run): z.input<typeof outcome> {
  return { ...run, exitCode: run.exitCode ?? undefined, reason: run.reason ?? undefined, hint: nextStep(run) };
}

const waited = result.extend({ stderr: fields.stderr });

/** Over SSH, `output` is stdout alone. */
function resultOf(run: RunOutput): z.input<typeof waited> {
  const rest = run.truncated && 'The middle was cut. For all of it, use wait_run with since 0 and a larger maxChars.';
  return {
    ...outcomeOf(run),
    output: run.stdout ?? run.output,
    stderr: run.stderr || undefined,
    cwd: run.cwd,
    truncated: run.truncated || undefined,
    waitingForInput: run.waitingForInput || undefined,
    takenOverBy: run.takenOverBy ?? undefined,
    approvalId: run.approvalId ?? undefined,
    hint: [nextStep(run), rest].filter(Boolean).join(' ') || undefined,
  };
}

export const runTools = [
  tool({
    name: 'exec',
    description:
      "Run a command in a session's live shell, where cd and variables last, and get its true exit code and output. Waits for approval if you need it. Returns early if the command wants input. A time-out leaves it running: go on with wait_run.",
    annotations: CHANGES,
    input: {
      ...exec.input.pick({ session: true, command: true, timeoutMs: true }).shape,
      cwd: exec.input.shape.cwd.describe('For this command alone'),
      maxChars,
    },
    output: result,
    run: async (input, { call }) => resultOf(await call('run.exec', { ...input, untilInput: true })),
  }),
  briefTool({
    name: 'ssh_run',
    description: "As exec, on an SSH profile's server, with no terminal or stdin.",
    annotations: CHANGES,
    input: METHODS['ssh.run'].input.pick({ profile: true, command: true, timeoutMs: true }).shape,
    run: async (input, { call }) => waited.parse(resultOf(await call('ssh.run', { ...input, maxChars: MAX_CHARS }))),
  }),
  tool({
    name: 'wait_run',
    description:
      'Go on waiting for a command from exec or ssh_run, until it ends or wants input. Gives only the output that is new to you.',
    annotations: READS,
    input: { runId: wait.run, timeoutMs: wait.timeoutMs, since: wait.since.describe('0 for all its output'), maxChars },
    output: waited,
    run: async ({ runId: run, ...input }, { call }) => resultOf(await call('run.wait', { run, ...input })),
  }),
  tool({
    name: 'cancel_run',
    description: 'Interrupt a command as Ctrl-C would, or withdraw one that awaits approval.',
    annotations: CHANGES,
    input: { runId: wait.run },
    output: outcome,
    run: async ({ runId: run }, { call }) => outcomeOf(await call('run.cancel', { run })),
  }),
];
