import { toPtylineError } from '@ptyline/protocol';
import type { Relay } from './relay.svelte.ts';

export interface Portion<Item, Next> {
  items: Item[];
  next: Next | null;
}

/** Fetches the portion that a `next` names; with none, the first. */
export type Source<Item, Next> = (page: Next | undefined) => Promise<Portion<Item, Next>>;

const TYPING_PAUSE_MS = 200;

/** The answer to a question that a page's filters put, a portion at a time. It is made while a component starts. */
export class Paged<Item, Next = string> {
  items = $state.raw<Item[]>([]);
  next = $state.raw<Next | null>(null);
  loaded = $state(false);
  busy = $state(false);
  error = $state<string | null>(null);
  #source: Source<Item, Next> | null = null;
  #portions = 1;
  #turn = 0;

  /** It starts over whenever something that `ask` reads changes. Null asks nothing. */
  constructor(relay: Relay, ask: () => Source<Item, Next> | null) {
    const source = $derived.by(ask);
    $effect(() => {
      const wanted = source;
      if (!relay.online) return;
      const timer = setTimeout(() => this.#turnTo(wanted), this.#source ? TYPING_PAUSE_MS : 0);
      return () => clearTimeout(timer);
    });
  }

  /** Fetches again as much as is shown. */
  refresh(): Promise<void> {
    return this.#fetch([], undefined, this.#portions);
  }

  async extend(): Promise<void> {
    if (this.next === null) return;
    this.#portions++;
    await this.#fetch(this.items, this.next, 1);
  }

  #turnTo(source: Source<Item, Next> | null): void {
    if (source !== this.#source) this.#portions = 1;
    this.#source = source;
    void this.refresh();
  }

  async #fetch(shown: Item[], page: Next | undefined, portions: number): Promise<void> {
    const [turn, source] = [++this.#turn, this.#source];
    let all: Portion<Item, Next> = { items: shown, next: null };
    this.busy = true;
    try {
      for (let left = portions; source && left > 0; left--) {
        const { items, next } = await source(all.next ?? page);
        all = { items: [...all.items, ...items], next };
        if (next === null || turn !== this.#turn) break;
      }
      if (turn !== this.#turn) return;
      [this.items, this.next, this.loaded, this.error] = [all.items, all.next, source !== null, null];
    } catch (error) {
      if (turn !== this.#turn) return;
      this.error = toPtylineError(error).message;
    }
    this.busy = false;
  }
}

/** For a method that gives the newest rows before an id, oldest first: its rows newest first, `size` at a time. */
export function newestFirst<Item extends { id: unknown }>(
  size: number,
  list: (range: { before: Item['id'] | undefined; limit: number }) => Promise<Item[]>,
): Source<Item, Item['id']> {
  return async (before) => {
    const rows = await list({ before, limit: size + 1 });
    const items = rows.slice(-size).reverse();
    return { items, next: rows.length > size ? (items.at(-1)?.id ?? null) : null };
  };
}
