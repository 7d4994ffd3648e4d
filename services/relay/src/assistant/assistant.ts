import { ASSISTANT, PtylineError, type Actor, type Turn } from '@ptyline/protocol';
import { agentActor, type Principal } from '../access/principal.ts';
import { topic } from '../cluster/topic.ts';
import type { Relay } from '../relay.ts';
import type { Placed } from '../sessions/registry.ts';
import { Readers } from './conversations/readers.ts';
import type { StoredConversation } from './conversations/records.ts';
import { lookUpAssistant } from './identity.ts';
import type { Answer, Outcome } from './turns/answer.ts';
import { ask } from './turns/asking.ts';
import { Endings, STOP } from './turns/endings.ts';
import { goneNodes, interruptTurns, lockOfNode } from './turns/recovery.ts';
import type { Follow } from './turns/transcript.ts';

/** Milliseconds that another node has to say who is watching. */
const PATIENCE = 1000;

/** Of one node: the conversations in which an agent is at work in a session, and those that their owners have open. */
const WATCHING = topic<[agentId: string, sessionId: string | undefined], { working: string[]; watched: string[] }>(
  'answers.watching',
);

/** The answers that this process is giving, and what ends them. */
export class Assistant {
  readonly readers: Readers;
  readonly endings: Endings;
  closed = false;
  readonly #relay: Relay;
  readonly #answers = new Map<string, Answer>();
  /** Each user's assistant, as it was at a count of changes to rights. It saves a question six queries. */
  readonly #known = new Map<string, { assistant: Principal; rightsAt: number }>();

  constructor(relay: Relay) {
    this.#relay = relay;
    this.readers = new Readers(relay);
    this.endings = new Endings(relay);
    relay.bulletins.on(STOP, (ids) => Promise.all([...ids.map((id) => this.#stopHere(id)), this.#stopHereIn(ids)]));
    relay.bulletins.onRecheck(() => this.endings.wake());
    relay.cluster.answer(WATCHING, ([agentId, sessionId]) => ({
      working: [...this.#answers.values()]
        .filter((answer) => answer.worksIn(agentId, sessionId))
        .map(({ conversation }) => conversation.id),
      watched: this.readers.watched,
    }));
  }

  /** It comes before approvals are reviewed, which would begin one that a cut turn had been given. */
  async start(): Promise<void> {
    this.#relay.models.onStop((workspace, error) => {
      void this.#end(({ workspaceId }) => (workspace ?? workspaceId) === workspaceId, { status: 'failed', error });
    });
    const { cluster, driver, drain } = this.#relay;
    // With other nodes to take new questions, those under way may as well be finished.
    if (cluster.shared) drain.waitFor(() => this.#finish());
    await driver.locks.keep(lockOfNode(cluster.id));
    await interruptTurns(this.#relay, await goneNodes(this.#relay));
  }

  /** Labels what other nodes were answering when they went. False if there was nothing. */
  async interruptAbandoned(): Promise<boolean> {
    const gone = await goneNodes(this.#relay);
    if (gone.length > 0) await interruptTurns(this.#relay, gone);
    return gone.length > 0;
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

  stop(turn: string): Promise<void> {
    return this.#answers.has(turn) ? this.#stopHere(turn) : this.endings.stopElsewhere('id', [turn]);
  }

  /** After it, nothing more is written to these conversations until someone asks again. */
  async stopIn(conversations: string[]): Promise<void> {
    await Promise.all([this.#stopHereIn(conversations), this.endings.stopElsewhere('conversationId', conversations)]);
  }

  async rightsChanged(changed: (userId: string) => boolean): Promise<void> {
    this.readers.recheck();
    await Promise.all(this.#where(({ ownerId }) => changed(ownerId)).map((answer) => answer.recheck()));
  }

  /** It has changed, moved or gone. */
  sessionChanged(session: Placed): void {
    for (const answer of this.#answers.values()) answer.sessionChanged(session);
  }

  /** True while this agent is an assistant at work in the session, and its user has that conversation open. */
  async isWatched(agentId: string, sessionId: string | undefined): Promise<boolean> {
    const { cluster } = this.#relay;
    const all = [
      await cluster.ask(cluster.id, WATCHING, [agentId, sessionId]),
      ...(await cluster.askOthers(WATCHING, [agentId, sessionId], { timeout: PATIENCE })),
    ];
    return all.some(({ working }) => working.some((id) => all.some(({ watched }) => watched.includes(id))));
  }

  async #finish(): Promise<void> {
    // This also meets those that begin meanwhile.
    for (const { done } of this.#answers.values()) await done;
  }

  async #stopHere(turn: string): Promise<void> {
    const answer = this.#answers.get(turn);
    if (answer?.answering) answer.end({ status: 'stopped', error: null });
    await answer?.ended;
  }

  #stopHereIn(conversations: string[]): Promise<void> {
    return this.#end(({ id }) => conversations.includes(id), { status: 'stopped', error: null });
  }

  #where(wanted: (conversation: StoredConversation) => boolean): Answer[] {
    return [...this.#answers.values()].filter(({ conversation }) => wanted(conversation));
  }

  async #end(wanted: (conversation: StoredConversation) => boolean, why: Outcome): Promise<void> {
    await Promise.all(this.#where(wanted).map((answer) => (answer.end(why), answer.done)));
  }
}
