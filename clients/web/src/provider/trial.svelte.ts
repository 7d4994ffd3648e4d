import type { Client } from '@ptyline/client';
import type { Input, Output } from '@ptyline/protocol';
import { Attempt } from '../state/attempt.svelte.ts';

/** Longer than the relay waits for a model to load and answer. */
const TIMEOUT = 15 * 60_000;

/** A test of the connection to a provider. */
export class Trial {
  attempt = $state.raw(new Attempt());
  result = $state.raw<Output<'assistant.test'> | null>(null);
  readonly #client: Client;
  #ending = new AbortController();

  constructor(client: Client) {
    this.#client = client;
  }

  async run(choice: Input<'assistant.test'>): Promise<void> {
    if (this.attempt.busy) return;
    this.result = null;
    const { signal } = this.#ending;
    await this.attempt.run(async () => {
      this.result = await this.#client.call('assistant.test', choice, { timeout: TIMEOUT, signal });
    });
  }

  /** For when the settings are no longer those that were tested. */
  forget(): void {
    this.#ending.abort();
    this.#ending = new AbortController();
    this.attempt = new Attempt();
    this.result = null;
  }
}
