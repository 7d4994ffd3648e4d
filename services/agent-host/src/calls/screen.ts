import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '@ptyline/protocol';
import { mustBeWritten } from '../driving/rereading.ts';
import { view } from '../driving/view.ts';
import { Wait } from '../driving/wait.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';
import type { Handlers, SessionContext } from './handlers.ts';

/** Reading a session with no view attached. */
export function screenCalls(sessions: Sessions): Handlers<'session.view' | 'session.wait' | 'session.output'> {
  return {
    async 'session.view'(input, caller) {
      const { floor } = caller;
      const session = sessions.find(input.session);
      await quiet(session, input.settleMs);
      // A row of scrollback does not say when it was written.
      const allowed = floor ? { ...input, scrollback: 0, since: above(floor, input.since) } : input;
      return view(session, allowed, caller);
    },
    'session.wait'(input, caller, { signal }) {
      const { floor } = caller;
      const allowed = { ...input, since: above(floor, input.since), from: above(floor, input.from) };
      return new Wait(sessions.find(input.session), allowed, caller, signal).run();
    },
    async 'session.output'({ session: ref, since: wanted, tailLines, settleMs, waitMs }, { floor }) {
      const since = Math.max(wanted, floor?.offset ?? 0);
      const session = sessions.find(ref);
      const { stream } = session;
      if (waitMs > 0) session.followers.arrived();
      await quiet(session, settleMs);
      mustBeWritten(stream, since);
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

function above(floor: SessionContext['floor'], offset: number | undefined): number | undefined {
  return offset === undefined ? undefined : Math.max(offset, floor?.offset ?? 0);
}

/** Waits until there has been no output for `settleMs`, counted from now at the earliest, or the program has ended. */
async function quiet(session: Session, settleMs: number): Promise<void> {
  const { stream } = session;
  const giveUp = performance.now() + LIMITS.settleWait;
  for (
    let left = Math.min(settleMs, LIMITS.settleWait);
    left > 0 && session.alive;
    left = Math.min(settleMs, giveUp - performance.now())
  ) {
    const { cursor } = stream.position;
    if (!(await stream.until(() => stream.position.cursor !== cursor || !session.alive, left))) return;
    // In a flood this would otherwise wake for every record.
    await sleep(Math.min(10, settleMs));
  }
}
