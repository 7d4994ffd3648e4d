import { hasCode, toPtylineError, type PtylineError } from '@ptyline/protocol';
import type { Relay } from './relay.svelte.ts';

/** One answer of the relay's about recordings, kept current. It is made while a component starts. */
export class Fetched<Value> {
  value = $state.raw<Value>();
  error = $state.raw<PtylineError | null>(null);
  busy = false;
  readonly #fetch: () => Promise<Value>;
  #turn = 0;

  /** It is fetched again when something that `fetch` reads at once changes. While offline, the last one stays. */
  constructor(relay: Relay, fetch: () => Promise<Value>) {
    this.#fetch = fetch;
    $effect(() => void (relay.online && this.refresh()));
    $effect(() => relay.onRecordings(() => void this.refresh()));
  }

  async refresh(): Promise<void> {
    const turn = ++this.#turn;
    this.busy = true;
    try {
      const value = await this.#fetch();
      if (turn === this.#turn) [this.value, this.error] = [value, null];
    } catch (error) {
      if (turn === this.#turn && !hasCode(error, 'disconnected', 'unreachable')) this.error = toPtylineError(error);
    }
    if (turn === this.#turn) this.busy = false;
  }
}
