/** Tools on a session. What they read comes from `session.context`, which is masked and has nothing of a pause. */
import { describeRefused, LIMITS, PtylineError, type Approval, type RunOutput } from '@ptyline/protocol';
import { parseKey } from '@ptyline/terminal';
import { z } from 'zod';
import { asks } from '../../access/rights.ts';
import { tool, type Tool, type Work } from './tool.ts';

/** Milliseconds: before the model is told that a command is still running, and of quiet after keys, at least and at most. */
const WAITS = { run: 120_000, quiet: 300, keys: 3000 };
const PAUSED = "The session's recording is paused, and nothing from a pause is shown to you.";

const session = z.string().optional().describe("Its name. Leave it out for this conversation's session.");

async function screenOf({ mandate }: Work, id: string): Promise<string> {
  const { paused, screen, commands } = await mandate.call('session.context', { session: id });
  if (paused) return PAUSED;
  const last = commands.at(-1);
  const state =
    last && (last.endedAt === null ? 'is still running' : `ended with exit code ${last.exitCode ?? 'unknown'}`);
  return `${state ? `The latest command ${state}. ` : ''}The screen:\n${screen?.text || '[blank]'}`;
}

async function outcomeOf({ mandate }: Work, run: RunOutput): Promise<string> {
  const heading =
    run.status === 'done'
      ? `Exit code ${run.exitCode ?? 'unknown'}.`
      : run.status !== 'running'
        ? `It was ${run.status}.`
        : run.waitingForInput
          ? 'It is still running, and seems to wait for input.'
          : 'It is still running. read_screen can wait for it.';
  const taken = run.takenOverBy ? ` ${run.takenOverBy} took the terminal over, so leave it alone.` : '';
  // Asking for a command by its offset gives more of its output.
  const listed = await mandate.call('command.list', { session: run.sessionId, limit: 20 });
  const command = listed.find(({ runId }) => runId === run.runId)?.offset;
  const { paused, commands } = await mandate.call('session.context', { session: run.sessionId, command });
  const shown = commands.find(({ runId }) => runId === run.runId);
  const output = shown
    ? `Output:\n${shown.truncated ? '[… earlier output left out]\n' : ''}${shown.output || '[none]'}`
    : paused
      ? PAUSED
      : 'Its output is not available.';
  return `${heading}${taken}\n${output}`;
}

export const terminalTools: Record<string, Tool> = {
  read_screen: tool({
    description: "Read the terminal's screen.",
    inputSchema: z.object({
      wait_seconds: z.coerce.number().min(0).max(120).optional().describe('First wait up to this long for a prompt.'),
      session,
    }),
    subject: (input) => input.session ?? '',
    async use(input, work) {
      const [{ id }] = await work.reach.enter(input.session, work.show);
      const timeoutMs = Math.round((input.wait_seconds ?? 0) * 1000);
      if (timeoutMs > 0) await work.mandate.call('session.wait', { session: id, prompt: true, timeoutMs });
      return screenOf(work, id);
    },
  }),

  run_command: tool({
    description: "Run a command in the user's live shell, and get its exit code and output. It may need approval.",
    inputSchema: z.object({ command: z.string().min(1), session }),
    subject: ({ command }) => command,
    async use({ command, session: named }, work) {
      const { mandate, reach, show } = work;
      const [place, dealings] = await reach.enter(named, show);
      if (dealings.denied.has(command.trim()))
        throw await mandate.refuse('A person has denied that command. Do not try it again.', {
          tool: 'run_command',
          subject: command,
        });
      // Keys that were given for typing, in this answer or another, would let it run commands unasked.
      const hasKeys = place.controller?.id === mandate.assistant.actor.id && place.controller.scope === 'keys';
      if ((dealings.given || hasKeys) && asks(mandate.assistant, mandate.conversation.workspace)) {
        await reach.release(place.id);
        dealings.given = false;
      }
      // A stop must not lose the handle of a run that it would have to cancel.
      const start = () => (
        mandate.stopped.throwIfAborted(),
        mandate.call('run.start', { session: place.id, command }, AbortSignal.timeout(LIMITS.defaultWait))
      );
      const { runId, approvalId, status } = await reach.withControl(place, dealings, show, start);
      dealings.runs.set(runId, { approvalId });
      if (approvalId && status === 'awaiting_approval') {
        show({ status, approval: approvalId });
        const approval = await mandate.call('approval.wait', { id: approvalId, timeoutMs: LIMITS.longestWait });
        mandate.stopped.throwIfAborted();
        if (approval.status === 'denied' || approval.status === 'expired') dealings.denied.add(command.trim());
        if (approval.status !== 'approved') {
          dealings.runs.delete(runId);
          throw new PtylineError('denied', `It did not run. ${describeRefusal(approval)}`);
        }
        show({ status: 'running' });
      }
      const run = await mandate.call('run.wait', { run: runId, timeoutMs: WAITS.run, maxChars: 200 });
      if (run.status !== 'running') dealings.runs.delete(runId);
      if (run.takenOverBy) dealings.keptOut = true;
      show({ exitCode: run.exitCode });
      return outcomeOf(work, run);
    },
  }),

  send_keys: tool({
    description: 'Type text and then press keys, for a program that is running. A person may have to give you control.',
    inputSchema: z
      .object({
        text: z.string().max(4096).optional(),
        keys: z.array(z.string()).max(100).default([]).describe('Such as Enter, Escape, Up, Ctrl-C or one character.'),
        session,
      })
      .refine(({ text, keys }) => text !== undefined || keys.length > 0, 'give text or keys'),
    subject: ({ text, keys }) => [text ?? [], keys.map((key) => `<${key}>`)].flat().join(' '),
    async use({ text, keys, session: named }, work) {
      const { mandate, reach, show } = work;
      const unknown = keys.find((key) => !parseKey(key));
      if (unknown !== undefined)
        throw new PtylineError('invalid_input', `"${unknown}" is no key, so nothing was typed. Give it as text.`);
      const [place, dealings] = await reach.enter(named, show);
      const { id } = place;
      if (text !== undefined)
        await reach.withControl(place, dealings, show, () =>
          mandate.call('session.write', { session: id, data: text }),
        );
      if (keys.length > 0)
        await reach.withControl(place, dealings, show, () => mandate.call('session.keys', { session: id, keys }));
      await mandate.call('session.wait', { session: id, settleMs: WAITS.quiet, timeoutMs: WAITS.keys });
      return `It was typed. ${await screenOf(work, id)}`;
    },
  }),
};

/** Why an approved act could not begin is the host's to say, and may name what has the terminal in a pause. */
function describeRefusal(approval: Approval): string {
  return approval.status === 'withdrawn'
    ? 'The request was withdrawn, or the terminal was no longer free.'
    : describeRefused(approval);
}
