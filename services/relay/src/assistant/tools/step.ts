import { hasCode, validate, type PtylineError } from '@ptyline/protocol';
import { firstLines } from '@ptyline/terminal/plain-text';
import { explain } from '../../store/failure.ts';
import { fitted } from '../context/budget.ts';
import { cleaned } from '../context/data.ts';
import type { Mandate } from '../turns/mandate.ts';
import type { Transcript } from '../turns/transcript.ts';
import { toolsFor } from './catalogue.ts';
import type { Reach } from './reach.ts';
import type { Step } from './tool.ts';

/** The most tokens in one result, the most of the room for results that it takes, and the fewest that are of use. */
const RESULT = { most: 6000, share: 0.4, least: 150 };
/** Characters that are shown of a call which is no tool's, or does not fit its tool. */
const SHOWN = { name: 64, input: 1000 };

export interface Workbench {
  mandate: Mandate;
  transcript: Transcript;
  reach: Reach;
}

/** What the model is told of a step. */
export interface Told {
  text: string;
  failed: boolean;
}

export function fitResult(text: string, room: number): string {
  return fitted(text, Math.max(RESULT.least, Math.min(RESULT.most, Math.floor(room * RESULT.share))), 0.3);
}

/**
 * Does what the model called for, in sight of the conversation's readers. `room` is the tokens for all results, and
 * undefined where the model was given no tools. It throws only if the turn is stopped.
 */
export async function takeStep(
  { mandate, transcript, reach }: Workbench,
  call: { name: string; input: unknown },
  room: number | undefined,
): Promise<Told> {
  mandate.stopped.throwIfAborted();
  const tools = toolsFor(mandate.conversation);
  const tool = Object.hasOwn(tools, call.name) ? tools[call.name] : undefined;
  // Models send null or "" for what they mean to leave out.
  const given = Object.fromEntries(
    Object.entries(call.input ?? {}).filter(([, value]) => value !== null && value !== ''),
  );
  const input = tool?.inputSchema.safeParse(given);
  const name = firstLines(call.name.replace(/[^\w.-]/g, '?'), SHOWN.name);
  const subject = tool && input?.success ? tool.subject(input.data) : firstLines(JSON.stringify(given), SHOWN.input);
  let step: Step = {
    type: 'step',
    tool: name,
    subject,
    status: 'running',
    approval: null,
    exitCode: null,
    result: null,
  };
  const index = transcript.put(step);
  const show = (change: Partial<Step>): void => void transcript.put((step = { ...step, ...change }), index);

  let status: Step['status'] = 'done';
  let text: string;
  try {
    if (room === undefined) throw await mandate.refuse('The assistant may only answer here.', step);
    if (!tool)
      throw await mandate.refuse(`There is no such tool. These exist: ${Object.keys(tools).join(', ')}.`, step);
    text = await tool.use(validate(tool.inputSchema, given), { mandate, reach, show });
  } catch (thrown) {
    mandate.stopped.throwIfAborted();
    const error = explain(thrown);
    const refused = hasCode(error, 'forbidden', 'denied', 'not_found', 'lease_held', 'taken_over');
    [status, text] = [refused ? 'refused' : 'failed', wordsFor(error)];
  }
  const result = fitResult(cleaned(await mandate.masks(), text), room ?? 0);
  show({ status, result });
  return { text: result, failed: status !== 'done' };
}

function wordsFor({ code, message }: PtylineError): string {
  // The host's own words name what has the terminal, which may have begun in a pause.
  if (code === 'terminal_busy')
    return 'Nothing ran, because the shell is not at an empty prompt: a program has the terminal, or a line is half typed.';
  if (code === 'unknown_method') return "The session's host runs an older ptyline, which cannot do that.";
  return message;
}
