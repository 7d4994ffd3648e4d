import { toPtylineError, type Peer } from '@ptyline/protocol';
import type { Logger } from 'pino';
import type { Journal } from './journal.ts';

const EVENTS_PER_CALL = 200;
const RETRY = 2000;

/** Gives a relay the journal's events for it, in order and one call at a time. */
export class JournalUpload {
  readonly #journal: Journal;
  readonly #hostId: string;
  readonly #logger: Logger;
  readonly #relay: () => Peer | undefined;
  #sending: Promise<void> | null = null;

  /** `relay` is the connection, once it knows this host's sessions. */
  constructor(journal: Journal, hostId: string, logger: Logger, relay: () => Peer | undefined) {
    this.#journal = journal;
    this.#hostId = hostId;
    this.#logger = logger;
    this.#relay = relay;
  }

  send(): Promise<void> {
    return (this.#sending ??= this.#sendAll().finally(() => (this.#sending = null)));
  }

  async #sendAll(): Promise<void> {
    // Lets the events of one action gather, and the report of a new session go first.
    await new Promise(setImmediate);
    for (let relay = this.#relay(); relay; relay = this.#relay()) {
      const events = this.#journal.unsent(this.#hostId, EVENTS_PER_CALL);
      const last = events.at(-1);
      if (!last) return;
      try {
        await relay.call('journal', { journal: last.journal, events });
        this.#journal.markSent(last.seq);
      } catch (error) {
        if (relay.open)
          this.#logger.warn({ reason: toPtylineError(error).message }, 'the relay did not take the journal');
        return void setTimeout(() => void this.send(), RETRY).unref();
      }
    }
  }
}
