import { PtylineError, type Erasure, type Output } from '@ptyline/protocol';
import { found, userOf, type Handlers, type Handling } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { findKnown, type Known } from '../directory.ts';
import { mustNotHaveCarriedOff, sessionsOf, type Order } from './order.ts';

/** Fewer characters than this would be found all over a recording. */
const SHORTEST = 4;

export function erasureHandlers(relay: Relay): Pick<Handlers, 'recording.eraseText' | 'recording.eraseStretch'> {
  async function erase(what: Erasure, context: Handling, session?: Known): Promise<Output<'recording.eraseText'>> {
    const { id, name } = session?.workspace ?? found(context, 'workspace');
    const order: Order = { what, by: context.actor, workspace: { id, name }, sessions: [], whole: !session };
    order.sessions = (session ? [session] : await sessionsOf(relay.db, order)).map((each) => each.id);
    await mustNotHaveCarriedOff(relay.db, userOf(context), order);
    const erased = await relay.erasures.carryOut(order, context.scope);
    return context.commit(() => Promise.resolve(erased));
  }

  return {
    async 'recording.eraseText'({ recording, text: given }, context) {
      const [workspace, text] = [found(context, 'workspace'), given.trim()];
      if (text.replace(/[\s*\p{Cc}]/gu, '').length < SHORTEST)
        throw new PtylineError(
          'invalid_input',
          `A text to erase needs at least ${SHORTEST} characters besides spaces and asterisks. Erase a stretch instead.`,
        );
      if (recording === undefined) return erase({ text }, context);
      const session = await findKnown(relay, userOf(context), recording, context.scope);
      if (session.workspace.id !== workspace.id)
        throw new PtylineError(
          'not_found',
          `${session.name} is in ${session.workspace.name}, not in ${workspace.name}.`,
        );
      return erase({ text }, context, session);
    },

    'recording.eraseStretch'(input, context) {
      const [from, to] = [Math.max(0, Date.parse(input.from)), Date.parse(input.to)];
      if (from > to) throw new PtylineError('invalid_input', 'The stretch ends before it begins.');
      return erase({ from, to }, context, found(context, 'recording'));
    },
  };
}
