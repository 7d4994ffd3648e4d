import { hasCode, toPtylineError, type Output } from '@ptyline/protocol';
import { createSubscriber } from 'svelte/reactivity';
import type { Relay } from '../state/relay.svelte.ts';
import { keptFor } from './kept.ts';

/** Whether a workspace has the assistant. It is asked for, and kept current, only while something draws from it. */
export class Status {
  readonly #relay: Relay;
  readonly #workspace: string;
  readonly #subscribe: () => void;
  #known: { value?: Output<'assistant.status'>; error?: string } = {};
  #update = (): void => undefined;

  constructor(relay: Relay, workspace: string) {
    this.#relay = relay;
    this.#workspace = workspace;
    this.#subscribe = createSubscriber((update) => {
      this.#update = update;
      const listeners = [
        relay.client.on('state', ({ status }) => status === 'online' && void this.refresh()),
        relay.client.on('list.changed', ({ lists }) => lists.includes('assistant') && void this.refresh()),
      ];
      if (relay.client.peer) void this.refresh();
      return () => listeners.forEach((stop) => stop());
    });
  }

  get value(): Output<'assistant.status'> | undefined {
    this.#subscribe();
    return this.#known.value;
  }

  get error(): string | undefined {
    this.#subscribe();
    return this.#known.error;
  }

  get ready(): boolean {
    return Boolean(this.value?.configured && this.value.enabled);
  }

  async refresh(): Promise<void> {
    try {
      this.#known = { value: await this.#relay.client.call('assistant.status', { workspace: this.#workspace }) };
    } catch (error) {
      if (!hasCode(error, 'disconnected', 'unreachable')) this.#known = { error: toPtylineError(error).message };
    }
    this.#update();
  }
}

/** By the workspace's id. */
export const statusOf = keptFor((relay, workspace) => new Status(relay, workspace));
