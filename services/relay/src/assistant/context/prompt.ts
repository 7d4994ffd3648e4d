import { hasCode, type Input, type MethodName, type Output, type TerminalContext } from '@ptyline/protocol';
import { masksIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { composePrompt, type Prompt, type Question } from './compose.ts';

/** A call through the dispatcher, with its caller's rights. */
export type Caller = <M extends MethodName>(method: M, input: Input<M>) => Promise<Output<M>>;

export interface PromptRequest extends Question {
  relay: Pick<Relay, 'db' | 'keyring'>;
  call: Caller;
  /** Ids. */
  workspace: string;
  session: string | null;
}

/** Milliseconds after which a question goes on without its host's answer. */
const PATIENCE = 5000;

/** What a model is sent for a question. It works without a terminal, and tells the model why there is none. */
export async function buildPrompt({ relay, call, workspace, session, ...asked }: PromptRequest): Promise<Prompt> {
  const [terminal, masks, memory] = await Promise.all([
    session === null ? 'this conversation is about no session' : terminalOf(call, session, asked.command ?? undefined),
    masksIn(relay.db, relay.keyring, workspace),
    call('memory.get', { workspace }),
  ]);
  return composePrompt(asked, { masks, memory, terminal, now: Date.now() });
}

async function terminalOf(call: Caller, session: string, command?: number): Promise<TerminalContext | string> {
  const SILENT = "the session's host did not answer";
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<string>((resolve) => (timer = setTimeout(resolve, PATIENCE, SILENT)));
  try {
    return await Promise.race([call('session.context', { session, command }), late]);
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
