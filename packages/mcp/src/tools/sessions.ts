import { hasCode, METHODS, PtylineError, type Input, type Session } from '@ptyline/protocol';
import { z } from 'zod';
import { CHANGES, hint, READS, tool, type Use } from '../tool.ts';

const start = METHODS['session.start'];
const status = start.output.shape;

const summary = z.object({
  ...start.output.pick({ id: true, name: true, host: true, state: true, cwd: true }).shape,
  exitCode: status.exitCode.unwrap().optional(),
  running: z.string().optional(),
  controller: z.string().optional(),
});

function summarise(session: Session): z.input<typeof summary> {
  const { shell, running, command, controller } = session;
  return {
    ...session,
    cwd: shell?.cwd ?? session.cwd,
    exitCode: session.exitCode ?? undefined,
    running: session.alive ? (shell ? running?.command : command.join(' '))?.slice(0, 200) : undefined,
    controller: controller?.name,
  };
}

/** Gives the approval's id if it is still unanswered after `timeoutMs`. */
async function startApproved(input: Input<'session.start'>, timeoutMs: number, use: Use): Promise<Session | string> {
  try {
    return await use.call('session.start', input);
  } catch (error) {
    if (!hasCode(error, 'awaiting_approval') || !error.handle) throw error;
    use.say(`Waiting for a person to approve ${error.handle}`);
    const { id, status, decidedBy, reason } = await use.call('approval.wait', { id: error.handle, timeoutMs });
    if (status === 'pending') return id;
    if (status === 'approved') return use.call('session.start', input);
    const outcome = status === 'denied' ? `${decidedBy} denied it` : `The request is ${status}`;
    throw new PtylineError('denied', `${outcome}${reason ? `: ${JSON.stringify(reason)}` : ''}.`, id);
  }
}

export const sessionTools = [
  tool({
    name: 'list_sessions',
    description: 'List the terminals that you can see, with what each is running and who controls it.',
    annotations: READS,
    input: {},
    output: z.object({ sessions: z.array(summary.extend({ offline: z.boolean().optional() })) }),
    run: async (_input, { call }) => ({
      sessions: (await call('session.list', {})).map((each) => ({
        ...summarise(each),
        offline: !each.online || undefined,
      })),
    }),
  }),
  tool({
    name: 'start_session',
    description:
      'Start a shell, or a program, in a new terminal that runs until it is stopped. Waits for approval if you need it. Other tools take its name or id as session.',
    annotations: CHANGES,
    input: {
      ...start.input.pick({ name: true, cwd: true, host: true, cols: true, rows: true }).shape,
      command: start.input.shape.command.describe('Program and arguments. Leave out for a shell'),
      workspace: start.input.shape.workspace.unwrap().optional(),
      timeoutMs: METHODS['approval.wait'].input.shape.timeoutMs,
    },
    output: summary
      .pick({ id: true, name: true, host: true, cwd: true })
      .partial()
      .extend({ state: z.string(), approvalId: z.string().optional(), hint }),
    async run({ timeoutMs, ...input }, use) {
      const started = await startApproved(input, timeoutMs, use);
      if (typeof started !== 'string') return summarise(started);
      return {
        state: 'awaiting_approval',
        approvalId: started,
        hint: `Tell your user, who answers in the web app or with "ptyline approve ${started}". Call start_session again with the same arguments to go on waiting.`,
      };
    },
  }),
  tool({
    name: 'stop_session',
    description: "End a session's program and close the terminal.",
    annotations: CHANGES,
    input: METHODS['session.stop'].input.shape,
    output: summary.pick({ name: true, state: true }),
    run: (input, { call }) => call('session.stop', input),
  }),
];
