import {
  hasCode,
  newRunId,
  PtylineError,
  sessionNamedIn,
  toPtylineError,
  type ForwardedCall,
  type Output,
  type Parsed,
  type Run,
  type RunOutput,
} from '@ptyline/protocol';
import { agentActor } from '../access/principal.ts';
import { floorFor } from '../access/floor.ts';
import { asks } from '../access/rights.ts';
import { found, userOf, type Handlers, type Handling } from '../context.ts';
import { vouch } from '../hosts/warrants.ts';
import type { Relay } from '../relay.ts';
import { askHost, CONTROL } from '../sessions/forward.ts';
import { consentTo, doneBefore, earlierRequest, type Wish } from './consent.ts';
import { exactOf, type StoredApproval } from './records.ts';

type Reading = Omit<Parsed<'run.wait'>, 'run'>;

/** A host has the runs that have begun. Until then, and if it never does, a run is its approval. */
export function runHandlers(relay: Relay): Handlers<'run'> {
  const { approvals, links, keyring } = relay;

  /** What the host needs in order to start the run, or else the approval that it waits for. */
  async function clear(
    context: Handling,
    { command, cwd, env }: Parsed<'run.start'>,
  ): Promise<Partial<ForwardedCall> | { id: string }> {
    const { id, host, workspace, report } = found(context, 'session');
    const principal = userOf(context);
    if (!principal.agent) return {};
    const input = { session: id, command, cwd, env };
    const wish: Wish = { kind: 'run', host, workspace, session: { id, name: report.name }, command, env, input };
    const hasKeys = report.controller?.id === context.actor.id && report.controller.scope === 'keys';
    if (!context.consent && (hasKeys || !asks(principal, workspace))) {
      const earlier = await earlierRequest(relay, context, wish);
      return earlier ? { id: earlier } : {};
    }
    // With no approval, the host gives a repeat its run and starts nothing.
    if (await doneBefore(relay, context, host, id)) return {};
    const check = async (): Promise<string> =>
      (await links.to(host).call('run.check', { ...input, floor: floorFor(principal, found(context, 'session')) })).cwd;
    const answer = await consentTo(relay, context, {
      ...wish,
      cwd: context.consent?.cwd ?? (await check().catch(toPtylineError)),
    });
    if (!('by' in answer)) return answer;
    const by = vouch(keyring, host.id, id, answer.by, CONTROL);
    return { approval: { ...answer, by, runId: answer.runId ?? newRunId(id) } };
  }

  /** A run that its host does not have. */
  function notBegun(context: Handling, approval: StoredApproval): Run {
    const { id, status, sealedCall, runId, sessionId, agent, decider, reason } = approval;
    const { command, cwd } = exactOf(keyring, approval);
    const waiting = sealedCall !== null;
    const lost = !waiting && status === 'approved';
    return {
      runId: runId ?? '',
      sessionId: sessionId ?? sessionNamedIn({ run: runId }) ?? '',
      status: waiting ? 'awaiting_approval' : lost ? 'lost' : status === 'withdrawn' ? 'cancelled' : 'denied',
      command,
      actor: agentActor(agent),
      exitCode: null,
      cwd,
      startedAt: null,
      endedAt: null,
      reason: waiting
        ? null
        : lost
          ? 'It was approved, and its host has no record of it.'
          : (reason ?? `${decider?.name} denied it, and gave no reason.`),
      approvalId: id,
      takenOverBy: waiting
        ? (context.found.session?.report.takenOver.find((each) => each.agent.id === agent.id)?.by ?? null)
        : null,
      waitingForInput: false,
    };
  }

  /** Asks the host, unless the run never reached it. */
  async function about<M extends 'run.status' | 'run.wait' | 'run.cancel'>(
    context: Handling,
    known: StoredApproval | undefined,
    method: M,
    input: Parsed<M>,
  ): Promise<Output<M> | Run> {
    // One that is just beginning may be running already.
    const beginning = known?.status === 'approved' && known.sealedCall;
    if (beginning) await approvals.begin(known.id).catch(() => undefined);
    const approval = beginning ? await approvals.get(known.id) : known;
    if (approval && (approval.sealedCall || approval.status !== 'approved')) return notBegun(context, approval);
    // An `ssh.run` has a session only once it has begun.
    context.found.session ??= relay.registry.get(sessionNamedIn(input) ?? '');
    if (approval && !context.found.session) return notBegun(context, approval);
    return askHost(relay, context, method, { input }).catch((error: unknown) => {
      if (approval && hasCode(error, 'not_found')) return notBegun(context, approval);
      throw error;
    });
  }

  async function wait(
    context: Handling,
    known: StoredApproval | undefined,
    run: string,
    reading: Reading,
  ): Promise<RunOutput> {
    const started = performance.now();
    if (known?.status === 'pending')
      context.call.progress?.({
        runId: run,
        status: 'awaiting_approval',
        message: `Waiting for a person to approve ${known.id}.`,
      });
    const approval = known && (await approvals.until(known.id, reading.timeoutMs, context.call));
    const timeoutMs = Math.max(0, Math.round(reading.timeoutMs - (performance.now() - started)));
    const answer = await about(context, approval, 'run.wait', { ...reading, run, timeoutMs });
    return { output: '', truncated: false, next: reading.since ?? 0, ...answer };
  }

  return {
    async 'run.start'(input, context) {
      const cleared = await clear(context, input);
      if (!('id' in cleared)) return askHost(relay, context, 'run.start', cleared);
      const approval = await approvals.get(cleared.id);
      return about(context, approval, 'run.status', { run: approval.runId ?? '' });
    },

    async 'run.exec'(input, context) {
      const cleared = await clear(context, input);
      if (!('id' in cleared)) return askHost(relay, context, 'run.exec', cleared);
      const approval = await approvals.get(cleared.id);
      return wait(context, approval, approval.runId ?? '', { ...input, since: 0 });
    },

    'run.status': async (input, context) => about(context, await approvals.lookUp(input.run), 'run.status', input),
    'run.wait': async (input, context) => wait(context, await approvals.lookUp(input.run), input.run, input),

    async 'run.cancel'(input, context) {
      const approval = await approvals.lookUp(input.run);
      if (approval?.status === 'pending') {
        if (context.actor.kind === 'agent' && context.actor.id !== approval.agentId)
          throw new PtylineError(
            'forbidden',
            `That run is ${approval.agent.name}'s. Only it or a person can cancel it.`,
          );
        await approvals.end(
          approval,
          'withdrawn',
          `${context.actor.name} cancelled it before it was approved.`,
          context.actor,
        );
      }
      return about(context, approval && (await approvals.get(approval.id)), 'run.cancel', input);
    },
  };
}
