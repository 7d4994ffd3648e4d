import { ASSISTANT, PtylineError, type Turn } from '@ptyline/protocol';
import type { Principal } from '../../access/principal.ts';
import type { Handling } from '../../context.ts';
import { masksIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import { change, type Db } from '../../store/store.ts';
import { terminalOf, type Terminal } from '../context/prompt.ts';
import { scopeOfConversation } from '../conversations/directory.ts';
import { confine } from '../identity.ts';
import { Answer } from './answer.ts';
import { callerAs } from './mandate.ts';
import { openTurn, type Opened, type Question, type Where } from './opening.ts';
import type { Follow } from './transcript.ts';

/** Stores a question and starts its answer. It is audited as the call of `context` or, with none, as `turn.ask`. */
export async function ask(
  relay: Relay,
  asker: Principal,
  where: Where,
  given: Question,
  { context, follow }: { context?: Handling; follow?: Follow },
): Promise<Turn> {
  const { db, keyring, audit, assistant, connections, models } = relay;
  const { workspace } = where;
  if (asker.agent || asker.guest || !asker.roles.has(workspace.id))
    throw new PtylineError('forbidden', `Only a member of ${workspace.name} can ask the assistant there.`);
  if (given.question.length > ASSISTANT.question)
    throw new PtylineError('too_large', `A question has at most ${ASSISTANT.question} characters.`);
  const rightsAt = connections.changes;
  const terminal = lookAhead(relay, asker, where, given);
  const [ready, masks] = await Promise.all([
    models.ready(workspace.id, asker.user.id),
    masksIn(db, keyring, workspace.id),
  ]);
  const { attachment } = given;
  const asked = {
    ...given,
    question: masks.apply(given.question),
    attachment: attachment && masks.applyWithin(attachment),
  };

  let opened: Opened | undefined;
  const open = async (tx: Db): Promise<Turn> => {
    assistant.mustHaveRoomFor(asker);
    opened = await openTurn(
      tx,
      relay,
      asker,
      where,
      { ...asked, defaultModel: ready.model },
      assistant.knownFor(asker),
    );
    const { turn, conversation } = opened;
    const scope = Object.assign(context?.scope ?? {}, scopeOfConversation(conversation));
    const details = { id: turn.id, conversation: conversation.id, model: turn.model };
    if (!context) await audit.append(tx, [{ actor: asker.actor, action: 'turn.ask', details, ...scope }]);
    return turn;
  };
  const turn = await (context ? context.commit(open) : change(db, open));
  if (!opened) throw new Error('The turn was not opened.');
  const fresh = opened.assistant !== assistant.knownFor(asker);
  assistant.know(opened.assistant, rightsAt);
  assistant.add(new Answer(relay, { ...opened, asker, asked, ready, follow, rightsAt, terminal }));
  if (fresh) connections.listChangedFor('agents', ({ roles }) => roles.has(workspace.id));
  return turn;
}

/** Has the host read the terminal while the question is stored, if the asker's assistant is already known to be let in. */
function lookAhead(relay: Relay, asker: Principal, where: Where, { command }: Question): Terminal | undefined {
  const { workspace } = where;
  const [known, session] = [relay.assistant.knownFor(asker), relay.registry.get(where.session?.id ?? '')];
  if (!known?.roles.has(workspace.id) || session?.workspace.id !== workspace.id || !relay.models.isOn(workspace.id))
    return undefined;
  const terminal = terminalOf(callerAs(relay, confine(known, workspace, session.id)), session.id, command);
  // Nobody waits for it if the question is refused.
  terminal.catch(() => undefined);
  return terminal;
}
