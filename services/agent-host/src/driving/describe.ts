import type { Output } from '@ptyline/protocol';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';

/** What `session.view` and `session.wait` both say about a screen. */
export function describeScreen(session: Session, { actor, floor }: Caller): Output<'session.view'> {
  const { cols, rows, outputBytes, state, alive, exitCode, signal } = session.report();
  const { lines, cursor } = session.stream.screenAbove(floor);
  const takenOverBy = session.control.takenOverBy(actor);
  return { cols, rows, cursor, lines, offset: outputBytes, state, alive, exitCode, signal, takenOverBy };
}
