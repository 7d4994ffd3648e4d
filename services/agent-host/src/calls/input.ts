import { randomUUID } from 'node:crypto';
import { LIMITS, PtylineError, type Receipt } from '@ptyline/protocol';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';
import { keyOf, type Handlers } from './handlers.ts';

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

/** Acting on a session's terminal with no view attached. */
export function inputCalls(sessions: Sessions): Handlers<'session.write' | 'session.resize'> {
  const control = (ref: string, caller: Caller): Session => {
    const session = sessions.find(ref);
    session.mustBeAlive();
    session.control.takeKeys(caller);
    return session;
  };

  return {
    async 'session.write'({ session: ref, data, encoding }, context, call) {
      const bytes = Buffer.from(data, encoding);
      if (bytes.length > LIMITS.callData)
        throw new PtylineError(
          'too_large',
          `One write takes at most ${LIMITS.callData} bytes. Send the rest in another.`,
        );
      if (call.age > LIMITS.inputAge) throw WRITE_REFUSALS.late();
      const session = control(ref, context);
      const { offset } = session.stream.position;
      const writer = parseInt((keyOf(context, call) ?? randomUUID()).slice(-12), 16);
      const receipt = await session.input.fromCall(context.actor, writer, bytes);
      if (receipt !== 'written') throw WRITE_REFUSALS[receipt]();
      return { bytes: bytes.length, offset };
    },
    async 'session.resize'({ session: ref, cols, rows }, context) {
      const session = control(ref, context);
      const lender = session.report().controller?.lentBy;
      if (lender) throw new PtylineError('lease_held', `This is ${lender.name}'s terminal, so its size stays.`);
      session.resize({ cols, rows });
      session.journal(context.actor, 'session.resize', { cols, rows });
      await session.settled();
      return session;
    },
  };
}
