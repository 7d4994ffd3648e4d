import { labelOf, METHODS, type Session } from '@ptyline/protocol';
import { z } from 'zod';
import { approved, orApproval, whoAnswers } from '../approval.ts';
import { CHANGES, hint, READS, tool } from '../tool.ts';

const start = METHODS['session.start'];
const status = start.output.shape;
const approval = METHODS['approval.wait'].input.shape;

const summary = z.object({
  ...start.output.pick({ id: true, name: true, host: true, state: true, cwd: true }).shape,
  exitCode: status.exitCode.unwrap().optional(),
  running: z.string().optional(),
  controller: z.string().optional(),
  ssh: z.string().optional(),
});

function summarise(session: Session): z.input<typeof summary> {
  const { shell, running, command, controller } = session;
  return {
    ...session,
    cwd: shell?.cwd ?? session.cwd,
    exitCode: session.exitCode ?? undefined,
    running: session.alive ? (shell ? running?.command : command.join(' '))?.slice(0, 200) : undefined,
    ssh: session.ssh?.name,
    controller: controller ? labelOf(controller) : undefined,
  };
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
      ssh: start.input.shape.ssh.describe('A profile, to start on its server'),
      workspace: start.input.shape.workspace.unwrap().optional(),
      approvalId: approval.id.optional().describe('To go on waiting for an earlier request'),
      timeoutMs: approval.timeoutMs,
    },
    output: summary
      .pick({ id: true, name: true, host: true, cwd: true })
      .partial()
      .extend({ state: z.string(), approvalId: z.string().optional(), hint }),
    async run({ approvalId, timeoutMs, ...input }, use) {
      let started = approvalId ?? (await orApproval(use.call('session.start', input)));
      if (typeof started === 'string' && (await approved(use, started, timeoutMs)))
        started = await orApproval(use.call('session.start', input));
      if (typeof started !== 'string') return summarise(started);
      return {
        state: 'awaiting_approval',
        approvalId: started,
        hint: `${whoAnswers(started)} Call start_session again with the same arguments and this approvalId.`,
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
