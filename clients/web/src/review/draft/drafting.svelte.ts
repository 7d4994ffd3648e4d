import type { Client } from '@ptyline/client';
import { hasCode, LIMITS, toPtylineError, type Draft } from '@ptyline/protocol';

const LOST = 'The connection to the relay was lost before the summary was finished.';

/** A model's summary of one recording, while it is written and afterwards. Only this page has it. */
export class Drafting {
  status = $state<'none' | 'writing' | 'done' | 'stopped' | 'failed'>('none');
  /** Null until the request has left. */
  draft = $state.raw<Draft | null>(null);
  /** Why it failed or, while it is written, what it waits for. */
  message = $state<string | null>(null);
  /** This draft has been added to the notes. */
  noted = $state(false);
  readonly #client: Client;
  readonly #recording: string;
  #call: AbortController | undefined;

  constructor(client: Client, recording: string) {
    this.#client = client;
    this.#recording = recording;
  }

  async start(): Promise<void> {
    this.clear();
    const { signal } = (this.#call = new AbortController());
    this.status = 'writing';
    try {
      this.draft = await this.#client.call(
        'recording.summarise',
        { recording: this.#recording },
        {
          signal,
          timeout: LIMITS.longestWait,
          progress: ({ draft, message }) => {
            if (draft) this.draft = { ...this.draft, ...draft } as Draft;
            if (draft ?? message) this.message = message ?? null;
          },
        },
      );
      [this.status, this.message] = ['done', null];
    } catch (error) {
      if (signal.aborted) return;
      [this.status, this.message] = ['failed', hasCode(error, 'disconnected') ? LOST : toPtylineError(error).message];
    }
  }

  stop(): void {
    this.#call?.abort();
    if (this.status === 'writing') [this.status, this.message] = ['stopped', null];
  }

  clear(): void {
    this.#call?.abort();
    [this.status, this.draft, this.message, this.noted] = ['none', null, null, false];
  }
}
