import {
  answerOf,
  ASSISTANT,
  lastScriptIn,
  PtylineError,
  type RELAY_CALLS,
  type Request,
  type Turn,
  type TurnChange,
  type Vouched,
} from '@ptyline/protocol';
import type { z } from 'zod';
import { loadPrincipal, type Principal } from '../../access/principal.ts';
import { rightsOn } from '../../access/rights.ts';
import type { HostLink } from '../../hosts/link.ts';
import { mayControl, vouchForSuggestion } from '../../hosts/warrants.ts';
import { Queues } from '../../queues.ts';
import { masksIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { scopeOf, type Placed } from '../../sessions/registry.ts';
import { explain } from '../../store/failure.ts';
import { WholeSecrets } from './whole-secrets.ts';

type Question = z.output<(typeof RELAY_CALLS)['question']['input']>;
type Outcome = z.input<(typeof RELAY_CALLS)['question']['output']>;

const ENDINGS: Record<Turn['status'], string | null> = {
  answering: null,
  done: null,
  stopped: 'Stopped.',
  failed: 'The answer failed.',
  interrupted: 'Cut off: the relay stopped. Ask again when it is back.',
};

const only = (ending: string | null): Outcome => ({ ending, suggestion: null });

/** The `#` questions that come over one host's link. */
export class TerminalQuestions {
  readonly #relay: Relay;
  readonly #link: HostLink;
  /** By session. A question waits until the one that it replaces has stopped. */
  readonly #asked = new Queues();

  constructor(relay: Relay, link: HostLink) {
    this.#relay = relay;
    this.#link = link;
  }

  async ask(question: Question, request: Request): Promise<Outcome> {
    if (!this.#relay.models.provider) return only(null);
    return this.#asked
      .run(() => this.#answer(question, request), question.session)
      .catch((error) => only(explain(error).message));
  }

  async #answer({ session: id, actor, question, cut }: Question, { progress, signal }: Request): Promise<Outcome> {
    const { db, keyring, registry, assistant, models } = this.#relay;
    const session = registry.get(id);
    if (session?.host.id !== this.#link.host.id || signal?.aborted) return only(null);
    if (!models.isOn(session.workspace.id)) return only('It is turned off in this workspace.');
    if (actor.kind === 'guest') return only('Guests cannot ask. A member of the workspace can.');
    if (cut) return only('That line is too long to be read whole. Use the chat panel, or: ptyline ask');
    progress?.({ status: 'thinking' });
    const [asker, masks] = await Promise.all([this.#asker(session, actor), masksIn(db, keyring, session.workspace.id)]);

    const secrets = new WholeSecrets(masks);
    const show = (message: string): void => (message ? progress?.({ status: 'text', message }) : undefined);
    let finish: (turn: Turn) => void;
    const ended = new Promise<Turn>((resolve) => (finish = resolve));
    const follow = (change: TurnChange): void => {
      if (change.type === 'turn') return change.turn.status === 'answering' ? undefined : finish(change.turn);
      const part = change.type === 'text' ? change : change.part;
      if (part.type === 'text') show(secrets.add(part.text));
      if (part.type === 'notice') progress?.({ status: 'notice', message: part.text });
    };
    const { stop } = await assistant.askInTerminal(asker, session, question, follow);
    // When it is the link that has gone, the answer goes on in its conversation.
    const cancel = (): void => void (this.#link.peer.open && stop());
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);

    const turn = await ended;
    show(secrets.rest());
    if (turn.status !== 'done') return only(turn.error?.message ?? ENDINGS[turn.status]);
    const command = turn.suggestion ?? lastScriptIn(answerOf(turn));
    if (!command || command.length > ASSISTANT.suggestion)
      return only(answerOf(turn).trim() ? null : 'The model said nothing.');
    const by = await assistant.actorOf(asker.user.id);
    if (!by) return only(null);
    return { ending: null, suggestion: { command, by: vouchForSuggestion(keyring, session, by, command) } };
  }

  /** The warrant says that the relay let this person type here, and their credential that they still may. */
  async #asker(session: Placed, actor: Vouched): Promise<Principal> {
    const { db, keyring, dispatcher, audit } = this.#relay;
    const { host } = this.#link;
    const asker =
      actor.kind === 'user' && actor.credential && mayControl(keyring, host.id, session.id, actor)
        ? await loadPrincipal(db, actor.credential, Infinity)
        : undefined;
    if (asker?.actor.id !== actor.id) {
      const reason = 'The host passed on a question that the relay cannot put down to a person.';
      const details = { reason, claimed: { action: 'turn.ask', actor: actor.name } };
      const by = { id: host.id, name: host.name, kind: 'host' } as const;
      await audit.record({ actor: by, action: 'host.report', outcome: 'refused', details, ...scopeOf(session) });
      throw new PtylineError('forbidden', 'The relay cannot tell who asked. Take control again, and ask again.');
    }
    if (rightsOn(asker, session)?.control) return asker;
    const refusal = new PtylineError('forbidden', 'You may no longer type in this session.');
    await dispatcher.refused('turn.ask', refusal, { principal: asker, address: host.name }, scopeOf(session));
    throw refusal;
  }
}
