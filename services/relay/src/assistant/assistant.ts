import { ASSISTANT, newId, PtylineError, type Actor, type Turn } from '@ptyline/protocol';
import { ne } from 'drizzle-orm';
import { agentActor, type Principal } from '../access/principal.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import { turns } from '../store/conversation-schema.ts';
import { findTurn } from './conversations/directory.ts';
import { Readers } from './conversations/readers.ts';
import type { StoredConversation } from './conversations/records.ts';
import { lookUpAssistant } from './identity.ts';
import type { Answer, Outcome } from './turns/answer.ts';
import { ask } from './turns/asking.ts';
import { interruptTurns } from './turns/recovery.ts';
import type { Follow } from './turns/transcript.ts';

/** The answers that this process is giving, and what ends them. */
export class Assistant {
  /** Names this process in the turns that it answers. */
  readonly node: string = newId('n');
  readonly readers: Readers;
  closed = false;
  readonly #relay: Relay;
  readonly #answers = new Map<string, Answer>();
  /** Each user's assistant, as it was at a count of changes to rights. It saves a question six queries. */
  readonly #known = new Map<string, { assistant: Principal; rightsAt: number }>();

  constructor(relay: Relay) {
    this.#relay = relay;
    this.readers = new Readers(relay);
  }

  /** It comes before approvals are reviewed, which would begin one that a cut turn had been given. */
  async start(): Promise<void> {
    this.#relay.models.onStop((workspace, error) => {
      void this.#end(({ workspaceId }) => (workspace ?? workspaceId) === workspaceId, { status: 'failed', error });
    });
    // A relay has its database to itself, so every other process that answered has gone.
    await interruptTurns(this.#relay, ne(turns.node, this.node));
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.#end(() => true, { status: 'interrupted', error: null });
  }

  /** A `#` question, which the caller has checked is this person's. `follow` gets every change, from the turn's start. */
  async askInTerminal(
    asker: Principal,
    session: Placed,
    question: string,
    follow: Follow,
  ): Promise<{ turn: Turn; stop: () => Promise<void> }> {
    const where = {
      origin: 'terminal',
      workspace: session.workspace,
      session: { id: session.id, name: session.report.name },
    } as const;
    const turn = await ask(this.#relay, asker, where, { question, mode: 'answer' }, { follow });
    return { turn, stop: () => this.stop(turn.id) };
  }

  /** Undefined until the user's first question. */
  async actorOf(userId: string): Promise<Actor | undefined> {
    const agent = await lookUpAssistant(this.#relay.db, userId);
    return agent && agentActor(agent);
  }

  /** Throws `not_found` unless the principal may read it. */
  read(reader: Principal, turn: string): Promise<{ turn: Turn; conversation: StoredConversation }> {
    return findTurn(this.#relay, reader, turn);
  }

  know(assistant: Principal, rightsAt: number): void {
    this.#known.set(assistant.user.id, { assistant, rightsAt });
  }

  knownFor({ user }: Principal): Principal | undefined {
    const known = this.#known.get(user.id);
    return known?.rightsAt === this.#relay.connections.changes ? known.assistant : undefined;
  }

  mustHaveRoomFor({ user }: Principal): void {
    if (this.closed) throw new PtylineError('unreachable', 'The relay is stopping. Ask again when it is back.');
    const own = this.#where(({ ownerId }) => ownerId === user.id).filter(({ answering }) => answering);
    if (own.length >= ASSISTANT.answering)
      throw new PtylineError(
        'busy',
        `The assistant answers at most ${ASSISTANT.answering} of your questions at once. Wait for one, or stop it.`,
      );
  }

  add(answer: Answer): void {
    this.#answers.set(answer.id, answer);
    if (this.closed) answer.end({ status: 'interrupted', error: null });
    void answer.done.then(() => this.#answers.delete(answer.id));
  }

  /** Resolves once the turn's ending is stored. */
  async ended(turn: string): Promise<void> {
    await this.#answers.get(turn)?.ended;
  }

  async stop(turn: string): Promise<void> {
    const answer = this.#answers.get(turn);
    if (answer?.answering) answer.end({ status: 'stopped', error: null });
    await answer?.ended;
  }

  /** After it, nothing more is written to these conversations until someone asks again. */
  stopIn(conversations: string[]): Promise<void> {
    return this.#end(({ id }) => conversations.includes(id), { status: 'stopped', error: null });
  }

  async rightsChanged(userIds: string[]): Promise<void> {
    this.readers.recheck();
    await Promise.all(this.#where(({ ownerId }) => userIds.includes(ownerId)).map((answer) => answer.recheck()));
  }

  /** It has changed, moved or gone. */
  sessionChanged(session: Placed): void {
    for (const answer of this.#answers.values()) answer.sessionChanged(session);
  }

  /** True while this agent is an assistant at work in the session, and its user has that conversation open. */
  isWatched(agentId: string, sessionId: string | undefined): boolean {
    return [...this.#answers.values()].some(
      (answer) => answer.worksIn(agentId, sessionId) && this.readers.hasOwner(answer.conversation.id),
    );
  }

  #where(wanted: (conversation: StoredConversation) => boolean): Answer[] {
    return [...this.#answers.values()].filter(({ conversation }) => wanted(conversation));
  }

  async #end(wanted: (conversation: StoredConversation) => boolean, why: Outcome): Promise<void> {
    await Promise.all(this.#where(wanted).map((answer) => (answer.end(why), answer.done)));
  }
}
