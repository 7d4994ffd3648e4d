import { bytesOfData, newId, PtylineError, runOf, sessionNamedIn, UNSEEN_STDIN, type Parsed } from '@ptyline/protocol';
import { asks } from '../access/rights.ts';
import { consentTo, doneBefore, earlierRequest, type Act } from '../approvals/consent.ts';
import { runHandlers } from '../approvals/runs.ts';
import { userOf, type Handlers, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { askHost } from './forward.ts';
import { launch } from './launch.ts';
import { findRemote, mustBeAsApproved } from './remote.ts';

/** Of the terminal in which its output is recorded. */
const SIZE = { cols: 120, rows: 30 };

/** A command over SSH is a short session with one run, which gives it a handle, a record and a life beyond its host's. */
export function sshRunner(relay: Relay): Handlers['ssh.run'] {
  const { approvals, registry } = relay;
  const { 'run.wait': wait } = runHandlers(relay);

  /** Gives the handle of the run, which may be an earlier call's or may await approval. */
  async function start(input: Parsed<'ssh.run'>, context: Handling): Promise<string> {
    const { profile, workspace: within, command, stdin: data = '', encoding, stdinOpen } = input;
    const stdin = Buffer.from(bytesOfData({ data, encoding })).toString('base64') || undefined;
    const principal = userOf(context);
    const remote = await findRemote(relay, context, { profile, workspace: within });
    const { host, workspace, dial } = remote;
    const id = sessionNamedIn({ run: context.consent?.runId }) ?? newId('s');
    const act: Act = {
      ...{ kind: 'run', host, workspace, session: { id: null, name: null }, command, env: {} },
      cwd: remote.where('~'),
      input: { profile: dial.id, command, timeoutMs: 0, stdin },
      ssh: remote.binding,
      runId: runOf(id),
    };
    mustBeAsApproved(context, act);
    const own = principal.agent && !context.consent;
    const mustAsk = own && asks(principal, workspace);
    if (mustAsk && stdin) throw new PtylineError('forbidden', UNSEEN_STDIN);
    const earlier = mustAsk && (await doneBefore(relay, context, host));
    if (earlier) return handleOf(earlier, act, context);
    const answer = mustAsk ? await consentTo(relay, context, act) : null;
    const approvalId = answer ? 'id' in answer && answer.id : own && (await earlierRequest(relay, context, act));
    if (approvalId) return (await approvals.get(approvalId)).runId ?? '';

    const session = await launch(relay, context, {
      placement: { host, workspace, owner: principal.user, agentId: principal.agent?.id ?? null },
      ssh: { dial, run: true, stdin, stdinOpen },
      as: { id, input: { ssh: dial.id, command: [command], ...SIZE } },
    });
    return handleOf(session.id, act, context);
  }

  /** For a repeated key, the session is whichever that key started. */
  function handleOf(id: string, { command, input }: Act, context: Handling): string {
    const session = registry.get(id);
    const { ssh, command: [started] = [] } = session?.report ?? {};
    if (!session || !ssh?.run || ssh.id !== input.profile || started !== command)
      throw new PtylineError('conflict', 'This idempotency key was used with other input.');
    context.found.session = session;
    return runOf(id);
  }

  return async (input, context) => {
    const began = performance.now();
    const run = await start(input, context);
    // The approval itself waits for this call, so this must not wait for it.
    // Nor may it read: its answer reaches nobody, and that output would no longer be new to the agent.
    if (context.consent) {
      const status = await askHost(relay, context, 'run.status', { input: { run }, key: undefined });
      return { output: '', truncated: false, next: 0, ...status };
    }
    const reading = { run, since: 0, maxChars: input.maxChars, untilInput: false };
    const timeoutMs = Math.max(0, Math.round(input.timeoutMs - (performance.now() - began)));
    return wait({ ...reading, timeoutMs }, context);
  };
}
