import { hasCode, type Input, type MethodName, type Output, type TerminalContext } from '@ptyline/protocol';
import { masksIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { composePrompt, type Prompt, type Question } from './compose.ts';

/** A call through the dispatcher, with its caller's rights. */
export type Caller = <M extends MethodName>(method: M, input: Input<M>) => Promise<Output<M>>;

/** A session's context, or why there is none, in words for the model. */
export type Terminal = Promise<TerminalContext | string>;

export interface PromptRequest extends Omit<Question, 'history'> {
  relay: Pick<Relay, 'db' | 'keyring'>;
  call: Caller;
  /** Its id. */
  workspace: string;
  terminal: Terminal | null;
  history: Promise<Question['history']>;
}

/** Milliseconds after which a question goes on without its host's answer. */
const PATIENCE = 5000;

/** What a model is sent for a question. It works without a terminal, and tells the model why there is none. */
export async function buildPrompt({ relay, call, workspace, ...asked }: PromptRequest): Promise<Prompt> {
  const [terminal, history, masks, memory] = await Promise.all([
    asked.terminal ?? 'this conversation is about no session',
    asked.history,
    masksIn(relay.db, relay.keyring, workspace),
    call('memory.get', { workspace }),
  ]);
  return composePrompt({ ...asked, history }, { masks, memory, terminal, now: Date.now() });
}

export async function terminalOf(call: Caller, session: string, command?: number | null): Terminal {
  const SILENT = "the session's host did not answer";
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<string>((resolve) => (timer = setTimeout(resolve, PATIENCE, SILENT)));
  try {
    return await Promise.race([call('session.context', { session, command: command ?? undefined }), late]);
  } catch (error) {
    if (hasCode(error, 'host_offline', 'disconnected')) return "the session's host is offline";
    if (hasCode(error, 'timeout')) return SILENT;
    if (hasCode(error, 'unknown_method')) return "the session's host runs an older ptyline, which gives none";
    if (hasCode(error, 'not_found', 'session_ended')) return 'the session was stopped, or moved out of this workspace';
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
