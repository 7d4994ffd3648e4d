import type { Client } from '@ptyline/client';
import type { Output, TimelineItem } from '@ptyline/protocol';
import { Attempt } from '../state/attempt.svelte.ts';
import type { CommandItem } from './items.ts';

const INNER_PAGE = 200;

/** What a command opens to: its output, and the typing and steps within it. */
export class Opened {
  output = $state.raw<Output<'recording.text'>>();
  inner = $state.raw<TimelineItem[]>([]);
  next = $state<string | null>(null);
  /** In CSS pixels, as last drawn. */
  height = $state(0);
  readonly attempt = new Attempt();
  readonly #client: Client;
  #command: CommandItem;

  constructor(client: Client, command: CommandItem) {
    this.#client = client;
    this.#command = command;
    void this.load(command);
  }

  /** It was still running when it was read. */
  get unfinished(): boolean {
    return this.#command.endedAt === null;
  }

  load(command: CommandItem = this.#command): Promise<boolean> {
    const { sessionId: recording, offset: since, endOffset, inside } = command;
    return this.attempt.run(async () => {
      const [output] = await Promise.all([
        this.#client.call('recording.text', { recording, since, until: endOffset ?? undefined }),
        inside > 0 && this.inner.length <= INNER_PAGE && this.#list([], undefined),
      ]);
      [this.output, this.#command] = [output, command];
    });
  }

  extend(): Promise<boolean> {
    return this.attempt.run(() => this.#list(this.inner, this.next ?? undefined));
  }

  async #list(shown: TimelineItem[], page: string | undefined): Promise<void> {
    const { sessionId: recording, cursor: within } = this.#command;
    const { items, next } = await this.#client.call('recording.timeline', {
      recording,
      within,
      page,
      limit: INNER_PAGE,
    });
    [this.inner, this.next] = [[...shown, ...items], next];
  }
}
