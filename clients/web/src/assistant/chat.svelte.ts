import { followConversation, type Thread } from '@ptyline/client';
import {
  ASSISTANT,
  hasCode,
  newId,
  PtylineError,
  toPtylineError,
  type Conversation,
  type Input,
  type Turn,
} from '@ptyline/protocol';
import { untrack } from 'svelte';
import { Attempt } from '../state/attempt.svelte.ts';
import { Paged } from '../state/paged.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { counted } from '../wording.ts';
import { draftOf, type Draft } from './draft.svelte.ts';
import { Sequence } from './sequence.ts';
import { statusOf, type Status } from './status.ts';

const PAGE = 50;

type Choices = Pick<Conversation, 'mode' | 'model'>;

/** A workspace's conversations, beside one of its terminals or none, and the one that shows. It is made while a component starts. */
export class Chat {
  /** Null while a new conversation shows, and until the chosen one has come. */
  thread = $state.raw<Thread | null>(null);
  /** Why the chosen conversation cannot be read. */
  lost = $state<string | null>(null);
  readonly workspace: string;
  readonly session: string | undefined;
  readonly status: Status;
  readonly draft: Draft;
  readonly list: Paged<Conversation>;
  /** Whatever the person last did from the composer or a turn. */
  readonly attempt = new Attempt();
  readonly #relay: Relay;
  readonly #sequence = new Sequence();

  constructor(relay: Relay, workspace: string, session: string | undefined) {
    this.#relay = relay;
    this.workspace = workspace;
    this.session = session;
    this.status = statusOf(relay, workspace);
    this.draft = draftOf(relay, session ?? workspace);
    this.list = new Paged(relay, () => async (before) => {
      const items = await relay.client.call('conversation.list', { workspace, before, limit: PAGE });
      return { items, next: items[PAGE - 1]?.updatedAt ?? null };
    });
    $effect(() =>
      relay.client.on('list.changed', ({ lists }) => lists.includes('conversations') && void this.list.refresh()),
    );
    $effect(() => this.#resumeLatest());
    const id = $derived(this.draft.now.conversation);
    $effect(() => {
      const wanted = id;
      return untrack(() => this.#follow(wanted));
    });
  }

  get conversation(): Conversation | undefined {
    return this.thread?.conversation;
  }

  get loading(): boolean {
    const { conversation } = this.draft.now;
    return conversation
      ? !this.thread && !this.lost
      : conversation === undefined && !this.list.loaded && !this.list.error;
  }

  get answering(): Turn | undefined {
    return this.thread?.turns.findLast(({ status }) => status === 'answering');
  }

  get choices(): Choices {
    return this.conversation ?? this.draft.now;
  }

  /** The conversation is about the terminal beside it. */
  get beside(): boolean {
    return this.session !== undefined && this.conversation?.session?.id === this.session;
  }

  /** Null begins a new one. */
  open(conversation: string | null): void {
    this.attempt.error = null;
    this.draft.change({ conversation });
  }

  async choose(choices: Partial<Choices>): Promise<void> {
    this.attempt.error = null;
    await this.#sequence
      .add('choice', async () => {
        const { conversation } = this.draft.now;
        if (conversation && !this.lost)
          await this.#relay.client.call('conversation.update', { conversation, ...choices });
        else this.draft.change(choices);
      })
      .catch((error: unknown) => (this.attempt.error = toPtylineError(error).message));
  }

  async update(change: Omit<Input<'conversation.update'>, 'conversation'>): Promise<void> {
    if (!this.conversation) return;
    await this.#relay.client.call('conversation.update', { conversation: this.conversation.id, ...change });
  }

  async delete(): Promise<void> {
    if (!this.conversation) return;
    await this.#relay.client.call('conversation.delete', { conversation: this.conversation.id });
    this.open(null);
  }

  send(): Promise<boolean> {
    return this.attempt.run(() => this.#sequence.add('question', () => this.#send()));
  }

  stop({ id: turn }: Turn): void {
    void this.attempt.run(() => this.#relay.client.call('turn.stop', { turn }));
  }

  retry({ id: turn }: Turn): void {
    void this.attempt.run(() => this.#sequence.add('question', () => this.#relay.client.call('turn.retry', { turn })));
  }

  /** The draft goes only once the relay has it. */
  async #send(): Promise<void> {
    const { question, topic, key } = this.draft.now;
    if (question.length > ASSISTANT.question)
      throw new PtylineError(
        'too_large',
        `A question takes at most ${counted(ASSISTANT.question, 'character')}, and this has ${question.length.toLocaleString()}. Shorten it.`,
      );
    if (this.answering && !key && this.#relay.online)
      throw new PtylineError('busy', 'Wait for this answer, or stop it.');
    if (topic && 'command' in topic && this.conversation && !this.beside)
      throw new PtylineError(
        'invalid_input',
        'That command is from another terminal than this conversation is about. Start a new one, or leave it out.',
      );
    const chosen = this.draft.now.conversation;
    const turn = await this.#ask(key ?? newId('k'));
    const { now } = this.draft;
    this.draft.change({
      question: now.question.startsWith(question) ? now.question.slice(question.length) : now.question,
      ...(now.topic === topic && { topic: null }),
      ...(now.conversation === chosen && { conversation: turn.conversation }),
    });
  }

  async #ask(key: string): Promise<Turn> {
    const { conversation, question, topic, mode, model } = this.draft.now;
    const place = this.session ? { session: this.session } : { workspace: this.workspace };
    const input = {
      question,
      ...(conversation && !this.lost ? { conversation } : { ...place, mode, model }),
      ...(topic && ('text' in topic ? { attachment: topic } : { command: topic.command })),
    };
    this.draft.change({ key });
    try {
      return await this.#relay.client.call('turn.ask', input, { key });
    } catch (error) {
      if (hasCode(error, 'disconnected', 'unreachable', 'timeout'))
        throw new PtylineError(
          'unreachable',
          'The relay is unreachable. Your question is kept: send it again when it is back.',
        );
      this.draft.change({ key: null });
      throw error;
    }
  }

  #follow(id: string | null | undefined): (() => void) | undefined {
    [this.thread, this.lost] = [null, null];
    if (!id) return;
    return followConversation(this.#relay.client, id, {
      changed: (thread) => (this.thread = thread),
      ended: ({ message }) => ([this.thread, this.lost] = [null, message]),
    });
  }

  /** Someone who has chosen nothing here goes on where they were, on whichever device. */
  #resumeLatest(): void {
    const { conversation, question, topic } = this.draft.now;
    if (conversation === undefined && !question && !topic) {
      const latest = this.list.items.find(({ mine, session }) => mine && session?.id === this.session);
      if (latest) this.open(latest.id);
    }
  }
}
