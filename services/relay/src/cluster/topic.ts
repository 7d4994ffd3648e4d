/**
 * A kind of message between nodes. A message may hold what `structuredClone` copies, bytes included. This node's own
 * handlers get the very object, and so must not change it. During an upgrade, nodes of two releases share each topic.
 */
export interface Topic<Message, Answer = void, News = never> {
  readonly name: string;
  /** Never set: it only carries the types. */
  readonly types?: { message: Message; answer: Answer; news: News };
}

export function topic<Message, Answer = void, News = never>(name: string): Topic<Message, Answer, News> {
  return { name };
}

export interface AskOptions<News> {
  progress?: ((news: News) => void) | undefined;
  signal?: AbortSignal | undefined;
  /** Milliseconds. With none, it waits for as long as the other node is in contact. */
  timeout?: number | undefined;
}

export interface Asked<News> {
  from: string;
  progress: (news: News) => void;
  /** The asker has given up or gone. */
  signal: AbortSignal;
}

export type Answerer<Message, Answer, News> = (message: Message, asked: Asked<News>) => Answer | Promise<Answer>;
