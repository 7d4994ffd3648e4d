import { PtylineError, sessionNamedIn, type Call, type Parsed, type Run, type RunOutput } from '@ptyline/protocol';
import { feed } from '../remote/input.ts';
import { readPiece, readStreams } from '../remote/streams.ts';
import type { StoredRun } from '../runs/ledger.ts';
import { readOutput } from '../runs/output.ts';
import { seemsToWait, waitFor } from '../runs/waiting.ts';
import { plainCommand } from '../session/control-report.ts';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';
import { keyOf, type Handlers, type SessionContext } from './handlers.ts';

type Name =
  | `run.${'exec' | 'start' | 'status' | 'wait' | 'cancel'}`
  | 'command.list'
  | 'session.step'
  | `ssh.${'input' | 'output'}`;

/** Commands in a session's live shell. */
export function runCalls(sessions: Sessions): Handlers<Name> {
  const find = (runId: string, { floor }: SessionContext): [Session, StoredRun] => {
    const session = sessions.get(sessionNamedIn({ run: runId }) ?? '');
    if (!session)
      throw new PtylineError('not_found', `There is no run ${runId}. A run goes when its session is stopped.`);
    const run = session.runs.find(runId);
    if (floor && run.offset !== null && run.offset < floor.offset)
      throw new PtylineError('not_found', `The run ${runId} began before the part of this session that you may read.`);
    return [session, run];
  };

  const start = async (input: Parsed<'run.start'>, caller: Caller, call: Call): Promise<[Session, StoredRun]> => {
    const session = sessions.find(input.session);
    return [session, await session.runs.start(input, caller, call)];
  };

  const describe = async (session: Session, run: StoredRun): Promise<Run> =>
    session.runs.describe(run, await seemsToWait(session, run));

  return {
    'run.start': async (input, context, call) => describe(...(await start(input, context, call))),
    async 'run.exec'(input, context, call) {
      const began = performance.now();
      const [session, run] = await start(input, context, call);
      const timeoutMs = input.timeoutMs - (performance.now() - began);
      return read(session, run, { ...input, timeoutMs, since: 0 }, context, call);
    },
    'run.wait': (input, context, call) => read(...find(input.run, context), input, context, call),
    'run.status': ({ run }, context) => describe(...find(run, context)),
    async 'run.cancel'({ run: runId }, context) {
      const [session, run] = find(runId, context);
      await session.runs.cancel(run, context);
      return describe(session, run);
    },
    'ssh.input': (input, context) => feed(...find(input.run, context), input, context),
    'ssh.output': (input, context) => readPiece(find(input.run, context)[0], input),
    'command.list': ({ session, limit }, { floor }) =>
      [...sessions.find(session).ledger.commands.values()]
        .filter(({ id }) => id >= (floor?.cursor ?? 0))
        .slice(-limit)
        .map(plainCommand),
    'session.step': (input) => (sessions.find(input.session).steps.report(input), {}),
  };
}

async function read(
  session: Session,
  run: StoredRun,
  options: Omit<Parsed<'run.wait'>, 'run'>,
  caller: Caller,
  call: Call,
): Promise<RunOutput> {
  const { actor } = caller;
  const key = keyOf(caller, call);
  const last = run.read[actor.id];
  // A repeated call may never have had its answer.
  const again = key !== null && last?.key === key;
  const from = options.since ?? (again ? last.from : (last?.next ?? 0));
  const waitingForInput = await waitFor(session, run, options, actor, call);
  const described = session.runs.describe(run, waitingForInput);
  const output = await readOutput(session, { ...run }, from, options.maxChars);
  const told = described.takenOverBy !== null;
  if (!call.signal?.aborted)
    session.runs.update(run, { read: { ...run.read, [actor.id]: { from, next: output.next, key, told } } });
  if (!session.stored.ssh?.run) return { ...described, ...output };
  const streams = readStreams(session, run, { ...options, again, reader: call.signal?.aborted ? null : actor.id });
  return { ...described, ...output, ...streams, truncated: output.truncated || streams?.truncated === true };
}
