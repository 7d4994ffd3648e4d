import { PtylineError, type Input, type MethodName, type Output } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';
import { firstLines } from '@ptyline/terminal/plain-text';
import { expired, loadPrincipal, type Principal } from '../../access/principal.ts';
import { loadAgent } from '../../agents/directory.ts';
import type { Named } from '../../audit/log.ts';
import { masksIn } from '../../recordings/masks.ts';
import type { Relay } from '../../relay.ts';
import type { Placed } from '../../sessions/registry.ts';
import type { Caller } from '../context/prompt.ts';
import type { StoredConversation } from '../conversations/records.ts';
import { scopeOfConversation } from '../conversations/directory.ts';
import { confine } from '../identity.ts';

/** What the audit log gives as the address of an assistant's refused call. */
const ADDRESS = 'assistant';
/** Characters of a refused tool's input that the audit log gets. */
const AUDITED = 1000;

export function takenOut(agent: Named, workspace: Named): PtylineError {
  return new PtylineError(
    'forbidden',
    `Your assistant was taken out of ${workspace.name}. To let it in again, run: ptyline agent policy ${agent.name} ask --workspace ${workspace.name}`,
  );
}

/** Calls as a confined assistant. One that waits ends with `signal`. */
export function callerAs({ dispatcher }: Relay, principal: Principal, signal?: AbortSignal): Caller {
  return (method, input) =>
    dispatcher.call({ method, input, key: undefined, age: 0, signal }, { principal, address: ADDRESS }) as Promise<
      Output<typeof method>
    >;
}

/** The rights with which one question is answered: the assistant's, in one workspace, while the asker's last. */
export class Mandate {
  readonly conversation: StoredConversation;
  /** It aborts when the turn is ended from outside. */
  readonly stopped: AbortSignal;
  readonly #relay: Relay;
  readonly #asker: Principal;
  #assistant: Principal;

  constructor(
    relay: Relay,
    conversation: StoredConversation,
    asker: Principal,
    assistant: Principal,
    stopped: AbortSignal,
  ) {
    this.#relay = relay;
    this.conversation = conversation;
    this.#asker = asker;
    this.#assistant = confine(assistant, conversation.workspace, conversation.sessionId);
    this.stopped = stopped;
  }

  get assistant(): Principal {
    return this.#assistant;
  }

  /** The conversation's session, unless that was stopped or has moved away. */
  get session(): Placed | undefined {
    const session = this.#relay.registry.get(this.conversation.sessionId ?? '');
    return session?.workspace.id === this.conversation.workspaceId ? session : undefined;
  }

  /** When the asker's token ends, in Unix milliseconds. A login's is renewed. */
  get expiresAt(): number {
    const { kind, expiresAt } = this.#asker.credential;
    return Math.max(this.#asker.expiresAt, kind === 'login' ? Infinity : expiresAt.getTime());
  }

  get expiry(): PtylineError {
    return expired(this.#asker.actor, this.expiresAt);
  }

  /** A call as the assistant. One that waits ends when the turn is stopped, unless it has a signal of its own. */
  readonly call = <M extends MethodName>(
    method: M,
    input: Input<M>,
    signal: AbortSignal = this.stopped,
  ): Promise<Output<M>> => {
    if (signal.aborted) return Promise.reject(new PtylineError('conflict', 'The answer was stopped.'));
    return callerAs(this.#relay, this.#assistant, signal)(method, input);
  };

  /** Audits what the model tried and never became a call, and gives the refusal. */
  async refuse(why: string, { tool, subject }: { tool: string; subject: string }): Promise<PtylineError> {
    const tried = `It tried ${tool}: ${firstLines((await this.masks()).apply(subject), AUDITED)}`;
    const error = new PtylineError('forbidden', `${why} ${tried}`);
    const arrival = { principal: this.#assistant, address: ADDRESS };
    await this.#relay.dispatcher.refused('assistant.tool', error, arrival, scopeOfConversation(this.conversation));
    return new PtylineError('forbidden', why);
  }

  masks(): Promise<Masks> {
    return masksIn(this.#relay.db, this.#relay.keyring, this.conversation.workspaceId);
  }

  /** Reads both parties' rights again, and throws if the answer may not go on. */
  async reload(): Promise<void> {
    const { db, connections } = this.#relay;
    const [{ workspace, sessionId }, { actor }] = [this.conversation, this.#assistant];
    const changes = connections.changes;
    const asker = await loadPrincipal(db, this.#asker.credential.id, this.expiresAt);
    const assistant = await loadAgent(db, actor.id);
    if (changes !== connections.changes) return this.reload();
    if (!assistant) throw new PtylineError('forbidden', 'Your assistant was revoked. Ask again to start a new one.');
    this.#assistant = confine(assistant, workspace, sessionId);
    if (!asker.roles.has(workspace.id)) throw new PtylineError('forbidden', `You are no longer in ${workspace.name}.`);
    if (!assistant.roles.has(workspace.id)) throw takenOut(actor, workspace);
  }
}
