import { describeRefused, PtylineError, shellWords, type Session } from '@ptyline/protocol';
import { asks, rightsOn } from '../access/rights.ts';
import { consentTo, doneBefore, earlierRequest, type Act } from '../approvals/consent.ts';
import { found, userOf, type Handlers, type Handling } from '../context.ts';
import { findHost, mustBeOpen, onlyHostOf } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import { readerOf } from './forward.ts';
import { launch, type Launch } from './launch.ts';
import { describeSession } from './describe.ts';
import { mustBeAsApproved, profileToRestart, profileToStart } from './remote.ts';

export function startHandlers(relay: Relay): Pick<Handlers, 'session.start' | 'session.restart'> {
  const { db, registry, approvals } = relay;

  /** An agent that must ask gets the approval's handle as an error and, when it calls again, what came of it. */
  async function launchIfAllowed(context: Handling, act: Act, what: Launch): Promise<Session> {
    const [principal, { placement }] = [userOf(context), what];
    if (what.ssh) mustBeAsApproved(context, act);
    if (!principal.agent || context.consent) return launch(relay, context, what);
    if (!asks(principal, placement.workspace)) {
      const earlier = await earlierRequest(relay, context, act);
      return earlier ? outcomeOf(context, earlier) : launch(relay, context, what);
    }
    const started = registry.get((await doneBefore(relay, context, placement.host)) ?? '');
    if (started) return describeSession(relay, started, readerOf(context));
    const answer = await consentTo(relay, context, act);
    return 'by' in answer ? launch(relay, context, what) : outcomeOf(context, answer.id);
  }

  async function outcomeOf(context: Handling, approvalId: string): Promise<Session> {
    const { id, status, sessionId, decider, reason } = await approvals.collect(approvalId);
    const session = status === 'approved' ? registry.get(sessionId ?? '') : undefined;
    if (session) return describeSession(relay, session, readerOf(context));
    if (status === 'approved')
      throw new PtylineError('session_ended', 'It was approved, and its session is gone. Ask again.');
    throw status === 'pending'
      ? new PtylineError(
          'awaiting_approval',
          `A person must approve this first, as ${id}. It starts when they do. Wait for that with: ptyline approvals wait ${id}`,
          id,
        )
      : new PtylineError('denied', describeRefused({ status, reason, decidedBy: decider?.name ?? null }), id);
  }

  return {
    async 'session.start'(input, context) {
      const { host: ref, name, replace, command, cwd = '~', env } = input;
      const remote = await profileToStart(relay, context, input);
      const [principal, workspace] = [userOf(context), remote?.workspace ?? found(context, 'workspace')];
      const named = ref ?? remote?.host.id ?? (principal.agent && (await onlyHostOf(db, workspace.id)));
      if (!named)
        throw new PtylineError('invalid_input', 'Name the host to start it on. List them with: ptyline hosts');
      const host = await findHost(db, principal, named, context.scope);
      if (remote && host.id !== remote.host.id)
        throw new PtylineError(
          'invalid_input',
          `${remote.dial.name} is dialled from ${remote.host.name}, not from ${host.name}. Leave the host out.`,
        );
      await mustBeOpen(db, host, workspace);
      const previous = replace
        ? registry.on(host).find((each) => each.report.name === name && rightsOn(principal, each)?.manage)
        : undefined;
      const placement = { host, workspace, owner: principal.user, agentId: principal.agent?.id ?? null };
      const taken = registry
        .on(host)
        .some((each) => each.report.name === name && each.report.alive && each !== previous);
      const act: Act = {
        kind: replace && name ? 'replace' : 'start',
        refusal: taken
          ? new PtylineError(
              'conflict',
              `A session named ${name} is already running on this host. Choose another name.`,
            )
          : undefined,
        host,
        workspace,
        session: { id: null, name: name ?? null },
        command: shellWords(command) || '$SHELL -l',
        cwd: remote?.where(cwd) ?? cwd,
        env,
        input: {
          ...context.call.input,
          host: host.id,
          workspace: workspace.id,
          ssh: remote?.dial.id,
          ticket: undefined,
        },
        ssh: remote?.binding,
      };
      return launchIfAllowed(context, act, { placement, replaces: previous, ssh: remote && { dial: remote.dial } });
    },

    async 'session.restart'(_input, context) {
      const session = found(context, 'session');
      const { id, host, workspace, report } = session;
      // An ended session can be moved anywhere for review, which opens no host.
      await mustBeOpen(db, host, workspace);
      const remote = await profileToRestart(relay, context, session);
      const act: Act = {
        kind: 'restart',
        host,
        workspace,
        session: { id, name: report.name },
        command: shellWords(report.command) || '$SHELL -l',
        cwd: remote?.where(report.cwd) ?? report.cwd,
        env: {},
        input: { session: id },
        ssh: remote?.binding,
      };
      return launchIfAllowed(context, act, {
        placement: session,
        replaces: session,
        ssh: remote && { dial: remote.dial },
      });
    },
  };
}
