import { PtylineError } from '@ptyline/protocol';
import { takeTerminal } from '../driving/strokes.ts';
import { atEmptyPrompt, halfTyped } from '../runs/readiness.ts';
import type { Sessions } from '../sessions.ts';
import type { Handlers } from './handlers.ts';

export function suggestionCalls(sessions: Sessions): Handlers<'suggestion.insert'> {
  return {
    async 'suggestion.insert'({ session: ref, command }, caller, call) {
      const [session, by] = [sessions.find(ref), caller.suggestedBy];
      if (!by) throw new PtylineError('needs_relay', 'Suggestions come from a relay. Run this without --local.');
      const inserted = await atEmptyPrompt(session, caller, caller, () => {
        takeTerminal(session, caller, call);
        return session.suggestions.insert(caller.actor, { command, by });
      });
      if (!inserted) throw halfTyped(session);
      return {};
    },
  };
}
