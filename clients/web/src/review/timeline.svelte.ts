import type { Client } from '@ptyline/client';
import { hasCode, toPtylineError, type Output, type TimelineItem } from '@ptyline/protocol';
import { isCommand, narrow, type Narrowing } from './items.ts';

interface Sheet {
  /** What asks for it. */
  page: string | undefined;
  items: TimelineItem[];
}

/** All of a recording's timeline, which arrives a page at a time and grows with a live session. */
export class Timeline {
  #sheets = $state.raw<Sheet[]>([]);
  /** Every page is here. */
  complete = $state(false);
  error = $state<string | null>(null);
  readonly narrowing = $state<Narrowing>({ author: '', only: 'all' });
  readonly items = $derived(this.#sheets.flatMap(({ items }) => items));
  readonly commands = $derived(this.items.filter(isCommand));
  readonly shown = $derived(narrow(this.items, this.narrowing));
  readonly shownCommands = $derived(this.shown.filter(isCommand));
  readonly #client: Client;
  readonly #recording: string;
  #wanted: 'all' | 'end' | null = null;
  #loading = false;
  #disposed = false;

  constructor(client: Client, recording: string) {
    this.#client = client;
    this.#recording = recording;
  }

  /** Reads all of it again, or only the end that can still change. A call during a read is served after it. */
  async load(part: 'all' | 'end'): Promise<void> {
    if (this.#wanted !== 'all') this.#wanted = part;
    if (this.#loading) return;
    this.#loading = true;
    try {
      while (this.#wanted) {
        const last = this.#sheets.findLastIndex(({ items }) => items.some(isCommand));
        const from = this.#wanted === 'all' ? 0 : last < 0 ? Math.max(0, this.#sheets.length - 1) : last;
        this.#wanted = null;
        await this.#read(from);
      }
      this.error = null;
    } catch (error) {
      if (!hasCode(error, 'disconnected', 'unreachable')) this.error = toPtylineError(error).message;
    }
    this.#loading = false;
  }

  dispose(): void {
    this.#disposed = true;
  }

  async #read(from: number): Promise<void> {
    const sheets = this.#sheets.slice(0, from);
    for (let page: string | null | undefined = this.#sheets[from]?.page; page !== null && !this.#disposed;) {
      const limit = sheets.length === 0 ? 300 : 2000;
      const { items, next }: Output<'recording.timeline'> = await this.#client.call('recording.timeline', {
        recording: this.#recording,
        page,
        limit,
      });
      sheets.push({ page, items });
      page = next;
      // What is on the page never grows shorter on the way.
      if (next === null || sheets.length >= this.#sheets.length) this.#sheets = [...sheets];
      this.complete ||= next === null;
    }
  }
}
