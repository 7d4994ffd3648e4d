import type { Output, Vouched } from '@ptyline/protocol';
import type { Screen } from '@ptyline/terminal';
import type { Session } from '../session/session.ts';

/** What `session.view` and `session.wait` both say about a screen. */
export function describeScreen(session: Session, actor: Vouched, screen: Screen): Output<'session.view'> {
  const { cols, rows, outputBytes, state, alive, exitCode, signal } = session.report();
  const { lines, cursor } = screen;
  const takenOverBy = session.control.takenOverBy(actor);
  return { cols, rows, cursor, lines, offset: outputBytes, state, alive, exitCode, signal, takenOverBy };
}
