import type { Drafts } from './drafts.ts';
import { merged } from './rebase.ts';

/** The edits that the relay has not acknowledged, as one Yjs update, with a copy in the browser. */
export class Outbox {
  unsaved = $state.raw<Uint8Array | null>(null);
  /** They would survive a reload. */
  kept = $state(true);
  readonly #drafts: Drafts;
  /** While some are being sent: those made since. */
  #sending: { later: Uint8Array | null } | null = null;

  constructor(drafts: Drafts) {
    this.#drafts = drafts;
  }

  get busy(): boolean {
    return this.#sending !== null;
  }

  add(update: Uint8Array): void {
    if (this.#sending) this.#sending.later = merged(this.#sending.later, update);
    this.#set(merged(this.unsaved, update));
  }

  /** The answer to what is being sent then no longer counts. */
  replace(update: Uint8Array | null): void {
    this.#sending = null;
    this.#set(update);
  }

  /** They stay until `deliver` has resolved. */
  async send(deliver: (update: Uint8Array) => Promise<unknown>): Promise<void> {
    if (!this.unsaved) return;
    const sending = (this.#sending = { later: null });
    try {
      await deliver(this.unsaved);
      if (this.#sending === sending) this.#set(sending.later);
    } finally {
      if (this.#sending === sending) this.#sending = null;
    }
  }

  #set(update: Uint8Array | null): void {
    this.unsaved = update;
    this.kept = this.#drafts.keep(update);
  }
}
