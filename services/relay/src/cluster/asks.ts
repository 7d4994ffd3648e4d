import { PtylineError, type ErrorBody } from '@ptyline/protocol';
import { explain } from '../store/failure.ts';
import type { Answerer, AskOptions } from './topic.ts';

export type AskMessage = { id: number } & (
  | { type: 'ask'; name: string; message: unknown }
  | { type: 'cancel' }
  | { type: 'news'; news: unknown }
  | { type: 'answer'; answer: unknown }
  | { type: 'error'; error: ErrorBody }
);

interface Pending {
  node: string;
  resolve(answer: unknown): void;
  reject(error: PtylineError): void;
  progress: AskOptions<unknown>['progress'];
  dispose(): void;
}

export class OutOfContact extends PtylineError {
  constructor() {
    super('unreachable', 'The relay node that has this is out of contact. Try again in a moment.');
  }
}

/** Questions from one node to another that are under way, in both directions. */
export class Asks {
  readonly answerers = new Map<string, Answerer<unknown, unknown, unknown>>();
  readonly #send: (node: string, message: AskMessage) => void;
  readonly #pending = new Map<number, Pending>();
  readonly #serving = new Map<string, AbortController>();
  #nextId = 1;

  constructor(send: (node: string, message: AskMessage) => void) {
    this.#send = send;
  }

  ask(node: string, name: string, message: unknown, options: AskOptions<unknown>): Promise<unknown> {
    const { progress, signal, timeout } = options;
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const giveUp = (why: string): void => {
        this.#take(id)?.reject(new PtylineError('timeout', why));
        this.#send(node, { type: 'cancel', id });
      };
      const cancel = (): void => giveUp('The wait for another relay node was cancelled.');
      const timer = timeout && setTimeout(() => giveUp('Another relay node did not answer in time.'), timeout);
      const dispose = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
      };
      this.#pending.set(id, { node, resolve, reject, progress, dispose });
      if (signal?.aborted) return cancel();
      signal?.addEventListener('abort', cancel);
      this.#send(node, { type: 'ask', id, name, message });
    });
  }

  receive(from: string, message: AskMessage): void {
    switch (message.type) {
      case 'ask':
        return void this.#serve(from, message);
      case 'cancel':
        return this.#serving.get(`${from} ${message.id}`)?.abort();
      case 'news':
        return this.#pending.get(message.id)?.progress?.(message.news);
      case 'answer':
        return this.#take(message.id)?.resolve(message.answer);
      case 'error':
        return this.#take(message.id)?.reject(PtylineError.from(message.error));
    }
  }

  lost(node: string): void {
    for (const [id, pending] of this.#pending) if (pending.node === node) this.#take(id)?.reject(new OutOfContact());
    for (const [key, waiting] of this.#serving) if (key.startsWith(`${node} `)) waiting.abort();
  }

  #take(id: number): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    pending?.dispose();
    return pending;
  }

  async #serve(from: string, { id, name, message }: Extract<AskMessage, { type: 'ask' }>): Promise<void> {
    const [key, waiting] = [`${from} ${id}`, new AbortController()];
    this.#serving.set(key, waiting);
    try {
      const answerer = this.answerers.get(name);
      if (!answerer)
        throw new PtylineError('unknown_method', 'Another relay node is too old for this. Finish the upgrade.');
      const progress = (news: unknown): void => this.#send(from, { type: 'news', id, news });
      const answer = await answerer(message, { from, progress, signal: waiting.signal });
      this.#send(from, { type: 'answer', id, answer });
    } catch (error) {
      this.#send(from, { type: 'error', id, error: explain(error).toJSON() });
    } finally {
      this.#serving.delete(key);
    }
  }
}
