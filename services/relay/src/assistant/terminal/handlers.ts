import { answerOf, commandsIn, PtylineError, type ForwardedCall, type Parsed } from '@ptyline/protocol';
import { found, userOf, type Handlers, type Handling } from '../../context.ts';
import { vouchForSuggestion } from '../../hosts/warrants.ts';
import type { Relay } from '../../relay.ts';
import { askHost } from '../../sessions/forward.ts';
import { findTurn } from '../conversations/directory.ts';

export function suggestionHandlers(relay: Relay): Handlers<'suggestion'> {
  async function credit(
    { turn: id, command }: Parsed<'suggestion.run'>,
    context: Handling,
  ): Promise<Pick<ForwardedCall, 'suggestedBy'>> {
    const { turn, conversation } = await findTurn(relay, userOf(context), id);
    const by = await relay.assistant.actorOf(conversation.ownerId);
    if (!commandsIn(answerOf(turn)).includes(command))
      throw new PtylineError('invalid_input', 'That answer does not suggest this command, so nothing was typed.');
    if (!by)
      throw new PtylineError('conflict', 'The assistant that suggested it was revoked. Copy the command instead.');
    return { suggestedBy: vouchForSuggestion(relay.keyring, found(context, 'session'), by, command) };
  }

  return {
    'suggestion.insert': async (input, context) =>
      askHost(relay, context, 'suggestion.insert', await credit(input, context)),
    async 'suggestion.run'(input, context) {
      const run = { session: found(context, 'session').id, command: input.command };
      return askHost(relay, context, 'run.start', { input: run, ...(await credit(input, context)) });
    },
  };
}
