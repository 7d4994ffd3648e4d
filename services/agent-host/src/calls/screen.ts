import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS, PtylineError } from '@ptyline/protocol';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';
import type { Handlers } from './handlers.ts';

/** Reading a session with no view attached. */
export function screenCalls(sessions: Sessions): Handlers<'session.view' | 'session.output'> {
  return {
    async 'session.view'({ session: ref, settleMs }, { actor }) {
      const session = sessions.find(ref);
      await quiet(session, settleMs);
      const { cols, rows, cursor, outputBytes, state, alive, exitCode, signal } = session.report();
      return {
        cols,
        rows,
        cursor,
        lines: session.stream.screen.lines,
        offset: outputBytes,
        state,
        alive,
        exitCode,
        signal,
        takenOverBy: session.control.takenOverBy(actor),
      };
    },
    async 'session.output'({ session: ref, since, tailLines, settleMs, waitMs }) {
      const session = sessions.find(ref);
      const { stream } = session;
      if (waitMs > 0) session.followers.arrived();
      await quiet(session, settleMs);
      if (since > stream.position.offset)
        throw new PtylineError(
          'invalid_input',
          `Offset ${since} is past the end of the output, which is at ${stream.position.offset}.`,
        );
      if (waitMs > 0) await stream.until(() => stream.position.offset > since || !session.alive, waitMs);
      const end = stream.position.offset;
      const { offset, data } = sessions
        .find(session.id)
        .stream.log.output(
          tailLines === undefined ? since : Math.max(since, stream.log.tailOffset(tailLines, end)),
          end,
        );
      if (waitMs > 0 && (session.alive || offset + data.length < end)) session.followers.willReturn();
      return { data: data.toString('base64'), offset, next: offset + data.length, end, alive: session.alive };
    },
  };
}

/** Waits until there has been no output for `settleMs`, counted from now at the earliest, or the program has ended. */
async function quiet(session: Session, settleMs: number): Promise<void> {
  const { stream } = session;
  const giveUp = performance.now() + LIMITS.settleWait;
  for (let left = settleMs; left > 0 && session.alive; left = Math.min(settleMs, giveUp - performance.now())) {
    const { cursor } = stream.position;
    if (!(await stream.until(() => stream.position.cursor !== cursor || !session.alive, left))) return;
    // In a flood this would otherwise wake for every record.
    await sleep(Math.min(10, settleMs));
  }
}
