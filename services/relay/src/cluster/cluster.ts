import { EventEmitter } from 'node:events';
import { newId } from '@ptyline/protocol';
import { Asks, OutOfContact, type AskMessage } from './asks.ts';
import { Inbox } from './inbox.ts';
import { topic, type Answerer, type AskOptions, type Topic } from './topic.ts';

/** What carries messages to the other nodes. */
export interface Bus {
  readonly connected: boolean;
  /** The other nodes that are in contact. */
  readonly others: string[];
  isAlive(node: string): boolean;
  /** With no `node`, to all the others. */
  send(node: string | null, name: string, message: unknown): void;
  timeOn(node: string, local: number): number;
  open(): Promise<void>;
  close(): Promise<void>;
}

export interface BusEvents {
  message(from: string, name: string, message: unknown): void;
  met(node: string): void;
  lost(node: string): void;
  gone(node: string): void;
  resumed(): void;
}

const ASK = topic<AskMessage>('ask');
const HEARD = topic<null>('heard');
/** Milliseconds for which a node that has frozen holds up another. */
const LAG = 2000;

/** This node and the others. What one node sends arrives in order, or contact with it is lost. Alone, it needs no bus. */
export class Cluster {
  /** Of this process. */
  readonly id = newId('n');
  readonly #topics = new EventEmitter().setMaxListeners(0);
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #asks = new Asks((node, message) => this.send(node, ASK, message));
  #bus: Bus | null = null;

  constructor() {
    this.on(ASK, (message, from) => this.#asks.receive(from, message));
    this.answer(HEARD, () => undefined);
    this.onNodeLost((node) => this.#asks.lost(node));
  }

  /** There may be other nodes. */
  get shared(): boolean {
    return this.#bus !== null;
  }

  /** False while Redis is away: nothing reaches another node, and nothing is heard from one. */
  get connected(): boolean {
    return this.#bus?.connected ?? true;
  }

  /** The other nodes that are in contact. */
  get others(): string[] {
    return this.#bus?.others ?? [];
  }

  /** A node stays alive while Redis is away, since nothing is known of it then. */
  isAlive(node: string): boolean {
    return node === this.id || (this.#bus?.isAlive(node) ?? false);
  }

  /** It comes before anything is read from the database, so that no change falls between the two. */
  join(busFor: (events: BusEvents) => Bus, failed: (error: unknown) => void): Promise<void> {
    const inbox = new Inbox(failed);
    this.on(ASK, ({ type }) => type === 'answer' && inbox.pause());
    this.#bus = busFor({
      message: (from, name, message) => inbox.add(() => this.#topics.emit(name, message, from)),
      met: (node) => inbox.add(() => this.#changes.emit('met', node)),
      lost: (node) => inbox.add(() => this.#changes.emit('lost', node)),
      gone: (node) => inbox.add(() => this.#changes.emit('gone', node)),
      resumed: () => inbox.add(() => this.#changes.emit('resumed')),
    });
    return this.#bus.open();
  }

  /** A moment on `performance.now()`, as another node's had it. It tells that node how long something was under way. */
  timeOn(node: string, local: number): number {
    return this.#bus?.timeOn(node, local) ?? local;
  }

  async leave(): Promise<void> {
    await this.#bus?.close();
  }

  /** To every node. This one's handlers have run when it returns. */
  publish<M>(to: Topic<M>, message: NoInfer<M>): void {
    this.tellOthers(to, message);
    this.#topics.emit(to.name, message, this.id);
  }

  tellOthers<M>({ name }: Topic<M>, message: NoInfer<M>): void {
    this.#bus?.send(null, name, message);
  }

  send<M>(node: string, { name }: Topic<M>, message: NoInfer<M>): void {
    if (node === this.id) this.#topics.emit(name, message, this.id);
    else this.#bus?.send(node, name, message);
  }

  on<M>({ name }: Topic<M>, handler: (message: M, from: string) => void): void {
    this.#topics.on(name, handler);
  }

  /** A topic has one answerer on each node. What it throws reaches the asker. */
  answer<M, A, N>({ name }: Topic<M, A, N>, answerer: Answerer<M, A, N>): void {
    this.#asks.answerers.set(name, answerer as Answerer<unknown, unknown, unknown>);
  }

  /** `node` may be this one. It fails as `unreachable` when that node, or Redis, goes. */
  ask<M, A, N>(node: string, { name }: Topic<M, A, N>, message: NoInfer<M>, options: AskOptions<N> = {}): Promise<A> {
    if (node !== this.id && !this.others.includes(node)) return Promise.reject(new OutOfContact());
    return this.#asks.ask(node, name, message, options as AskOptions<unknown>) as Promise<A>;
  }

  /** The answers of those other nodes that gave one. It never fails. */
  async askOthers<M, A, N>(about: Topic<M, A, N>, message: NoInfer<M>, options?: AskOptions<N>): Promise<A[]> {
    const results = await Promise.allSettled(this.others.map((node) => this.ask(node, about, message, options)));
    return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  }

  /** Resolves once the others have had all that this node has sent or heard. A caller's next call may go to any. */
  async caughtUp(): Promise<void> {
    await this.askOthers(HEARD, null, { timeout: LAG });
  }

  /** Contact has begun, or begun again. */
  onNodeMet(handler: (node: string) => void): void {
    this.#changes.on('met', handler);
  }

  /** Contact has ended, and messages either way may be lost. The node may well be alive. */
  onNodeLost(handler: (node: string) => void): void {
    this.#changes.on('lost', handler);
  }

  /** It has stopped, or was silent for some seconds while Redis worked. One that was only frozen is met again. */
  onNodeGone(handler: (node: string) => void): void {
    this.#changes.on('gone', handler);
  }

  /** Messages may have been missed: read the truth from the database again. */
  onResumed(handler: () => void): void {
    this.#changes.on('resumed', handler);
  }
}
