import type { Output, Vouched } from '@ptyline/protocol';
import type { Session } from '../session/session.ts';

/** What `session.view` and `session.wait` both say about a screen. */
export function describeScreen(session: Session, actor: Vouched): Output<'session.view'> {
  const { cols, rows, cursor, outputBytes, state, alive, exitCode, signal } = session.report();
  const { lines } = session.stream.screen;
  const takenOverBy = session.control.takenOverBy(actor);
  return { cols, rows, cursor, lines, offset: outputBytes, state, alive, exitCode, signal, takenOverBy };
}
