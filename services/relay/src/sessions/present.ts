import { hasCode, sessionReport } from '@ptyline/protocol';
import { found, type Handling } from '../context.ts';
import { checkAnswer } from '../hosts/answers.ts';
import type { Relay } from '../relay.ts';
import { forward } from './forward.ts';

/** Where a session is now. Its host keeps what is out of sight at this moment from all who read above a floor. */
export async function layFloor(relay: Relay, context: Handling): Promise<{ cursor: number; offset: number }> {
  const session = found(context, 'session');
  try {
    return await relay.links.to(session.host).call('stream.floor', { session: session.id });
  } catch (error) {
    if (!hasCode(error, 'unknown_method')) throw error;
    // An older host still leaves scrollback and a hidden screen out of its keyframes, for as long as they are hidden.
    const status = await forward(relay, context, session, { method: 'session.status' });
    const { logCursor, outputBytes } = checkAnswer(session.host, sessionReport, status);
    return { cursor: logCursor, offset: outputBytes };
  }
}
