import {
  describeRefused,
  hasCode,
  newId,
  PtylineError,
  shellWords,
  type ForwardedCall,
  type Session,
} from '@ptyline/protocol';
import { asks, rightsOn } from '../access/rights.ts';
import { consentTo, doneBefore, earlierRequest, type Act } from '../approvals/consent.ts';
import { found, userOf, type Handlers, type Handling } from '../context.ts';
import { findHost, mustBeOpen, onlyHostOf } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import { answerWith, callerOn, EVERYTHING, readerOf } from './forward.ts';
import { describeSession } from './placement.ts';
import type { Placed, Placement } from './registry.ts';

export function startHandlers(relay: Relay): Pick<Handlers, 'session.start' | 'session.restart'> {
  const { db, registry, links, approvals } = relay;

  /** `replaces` is the session that the new one ends, on the caller's authority. */
  async function launch(context: Handling, placement: Placement, replaces: Placed | undefined): Promise<Session> {
    const link = links.to(placement.host);
    const id = newId('s');
    const { name: method, input, key } = context.call;
    const actorOn = (sessionId: string): ForwardedCall['actor'] =>
      callerOn(relay, context, link.host.id, sessionId, EVERYTHING);
    const recording = await relay.terms.atStart(placement.workspace);
    await registry.expect(id, placement);
    const report = await link
      .call('forward', {
        method,
        key,
        input: { ...input, session: replaces?.id },
        can: EVERYTHING,
        actor: actorOn(replaces?.id ?? id),
        newActor: actorOn(id),
        newId: id,
        recording,
        replaces: replaces?.id,
        namesake: namesakeOn(relay, context, placement.host),
      })
      .catch(async (error: unknown) => {
        if (!hasCode(error, 'host_offline', 'timeout')) await registry.unexpect(id);
        throw error;
      });
    return answerWith(relay, context, link, report);
  }

  /** An agent that must ask gets the approval's handle as an error and, when it calls again, what came of it. */
  async function launchIfAllowed(
    context: Handling,
    act: Act,
    placement: Placement,
    replaces: Placed | undefined,
  ): Promise<Session> {
    const principal = userOf(context);
    if (!principal.agent || context.consent) return launch(context, placement, replaces);
    if (!asks(principal, placement.workspace)) {
      const earlier = await earlierRequest(relay, context, act);
      return earlier ? outcomeOf(context, earlier) : launch(context, placement, replaces);
    }
    const started = registry.get((await doneBefore(relay, context, placement.host)) ?? '');
    if (started) return describeSession(relay, started, readerOf(context));
    const answer = await consentTo(relay, context, act);
    return 'by' in answer ? launch(context, placement, replaces) : outcomeOf(context, answer.id);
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
    async 'session.start'({ host: ref, name, replace, command, cwd, env }, context) {
      const [principal, workspace] = [userOf(context), found(context, 'workspace')];
      const named = ref ?? (principal.agent && (await onlyHostOf(db, workspace.id)));
      if (!named)
        throw new PtylineError('invalid_input', 'Name the host to start it on. List them with: ptyline hosts');
      const host = await findHost(db, principal, named, context.scope);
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
        cwd: cwd ?? '~',
        env,
        input: { ...context.call.input, host: host.id, workspace: workspace.id, ticket: undefined },
      };
      return launchIfAllowed(context, act, placement, previous);
    },

    async 'session.restart'(_input, context) {
      const session = found(context, 'session');
      const { id, host, workspace, report } = session;
      // An ended session can be moved anywhere for review, which opens no host.
      await mustBeOpen(db, host, workspace);
      const act: Act = {
        kind: 'restart',
        host,
        workspace,
        session: { id, name: report.name },
        command: shellWords(report.command),
        cwd: report.cwd,
        env: {},
        input: { session: id },
      };
      return launchIfAllowed(context, act, session, session);
    },
  };
}

/** The session that has the name which the call asks for, if the caller could control it without asking. */
export function namesakeOn({ registry }: Relay, context: Handling, host: Placed['host']): string | undefined {
  const principal = userOf(context);
  return registry
    .on(host)
    .find(
      (each) =>
        each.report.name === context.call.input.name &&
        rightsOn(principal, each)?.[asks(principal, each.workspace) ? 'manage' : 'control'],
    )?.id;
}
