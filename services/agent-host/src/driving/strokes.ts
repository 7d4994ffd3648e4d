import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS, PtylineError, type Call, type Output, type Receipt } from '@ptyline/protocol';
import { PASTE_END, PASTE_START, type InputModes } from '@ptyline/terminal';
import { keyOf } from '../calls/handlers.ts';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';

export const WRITE_REFUSALS: Record<Exclude<Receipt, 'written'>, () => PtylineError> = {
  not_controller: () => new PtylineError('lease_held', 'Control changed hands just then, and nothing was typed.'),
  late: () =>
    new PtylineError(
      'input_late',
      `The input was held up for more than ${LIMITS.inputAge / 1000} s, and was not typed.`,
    ),
  out_of_order: () => new PtylineError('internal', 'The input was out of order, and was not typed.'),
  full: () => new PtylineError('busy', 'The program is not reading its input, and nothing more was typed.'),
  ended: () => new PtylineError('session_ended', 'The program has ended, and nothing was typed.'),
};

/**
 * Programs tell Escape from Alt by the silence after it; vim waits 100 ms. Before "[" or "O", which go on as a key's
 * sequence, curses waits a second.
 */
const AFTER_ESCAPE = { usual: 150, ambiguous: 1100 };

/** Input that reaches the PTY at once. It is encoded at the last moment, since the input before it may change the modes. */
export interface Stroke {
  encode(modes: InputModes): Uint8Array;
  /** Its last key is Escape. */
  escapes?: boolean;
  /** It is part of a text of several lines. */
  ofScript?: boolean;
}

/** When a call last pressed Escape in a session, and the log's cursor when one last pressed Enter. */
const escapedAt = new WeakMap<Session, number>();
const enteredAt = new WeakMap<Session, number>();

export function lastEnter(session: Session): number {
  return enteredAt.get(session) ?? 0;
}

/** Takes the lease for a call that acts on the terminal. */
export function takeTerminal(session: Session, caller: Caller, call: Call): void {
  if (call.age > LIMITS.inputAge) throw WRITE_REFUSALS.late();
  session.mustBeAlive();
  session.control.takeKeys(caller);
}

/** Sends the strokes, for as long as the caller keeps the lease. Repeating the call sends only those that were not sent. */
export async function sendStrokes(
  session: Session,
  strokes: Stroke[],
  delayMs: number,
  caller: Caller,
  call: Call,
): Promise<Output<'session.write'>> {
  takeTerminal(session, caller, call);
  const { stream, control } = session;
  const [{ epoch }, { offset }] = [control.lease, stream.position];
  const writer = parseInt((keyOf(caller, call) ?? randomUUID()).slice(-12), 16);
  const stopped = (): boolean => control.lease.epoch !== epoch || !session.alive || call.signal?.aborted === true;
  const at = performance.now() - call.age;
  let bytes = 0;

  for (const [index, stroke] of strokes.entries()) {
    const pause = Math.max(index > 0 ? delayMs : 0, silenceOwed(session, stroke));
    if (pause > 0) await (pause > AFTER_ESCAPE.ambiguous ? stream.until(stopped, pause) : sleep(pause));
    if (pause > 0 && stopped()) throw interruption(session, caller, index, strokes.length);

    const modes = stream.screen.inputModes;
    const data = stroke.encode(modes);
    const { cursor } = stream.position;
    const part = { seq: index + 1, of: strokes.length, ofScript: stroke.ofScript, at };
    const receipt = await session.input.fromCall(caller.actor, writer, data, part);
    if (receipt !== 'written')
      throw index > 0 ? interruption(session, caller, index, strokes.length) : WRITE_REFUSALS[receipt]();
    bytes += data.length;
    if (stroke.escapes && data.at(-1) === 0x1b) escapedAt.set(session, performance.now());
    if (submits(data)) enteredAt.set(session, cursor);
    if (index + 1 < strokes.length && stopped()) throw interruption(session, caller, index + 1, strokes.length);
  }
  return { bytes, offset };
}

function silenceOwed(session: Session, next: Stroke): number {
  const passed = performance.now() - (escapedAt.get(session) ?? -Infinity);
  if (passed > AFTER_ESCAPE.ambiguous) return 0;
  const first = String.fromCharCode(next.encode(session.stream.screen.inputModes)[0] ?? 0);
  return ('[O'.includes(first) ? AFTER_ESCAPE.ambiguous : AFTER_ESCAPE.usual) - passed;
}

/** It has an Enter that is not inside a bracketed paste. */
function submits(data: Uint8Array): boolean {
  const text = Buffer.from(data).toString('latin1');
  return /[\r\n]|\x1b\[13u/.test(text.startsWith(PASTE_START) ? text.slice(text.indexOf(PASTE_END)) : text);
}

function interruption(session: Session, { actor }: Caller, sent: number, all: number): PtylineError {
  const rest =
    sent > 0 ? `Only the first ${Math.max(1, Math.floor((100 * sent) / all))}% or so was typed.` : 'Nothing was typed.';
  const [person, holder] = [session.control.takenOverBy(actor), session.control.lease.holder?.actor];
  if (!session.alive) return new PtylineError('session_ended', `The program has ended. ${rest}`);
  if (person) return new PtylineError('taken_over', `${person} has taken over. ${rest} Wait until they hand it back.`);
  if (holder?.id !== actor.id)
    return new PtylineError('lease_held', `${holder?.name ?? 'Nobody'} has control now. ${rest}`);
  return new PtylineError('conflict', `Typing was interrupted. ${rest} Look at the screen before you go on.`);
}
