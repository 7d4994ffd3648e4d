import { hasCode, toPtylineError } from '@ptyline/protocol';

/** A list that the relay keeps. While offline, the last one fetched stays. */
export class Listing<Item extends { id: string }> {
  items = $state.raw<Item[]>([]);
  loaded = $state(false);
  error = $state<string | null>(null);
  readonly #fetch: () => Promise<Item[]>;
  /** Changes that arrived during the newest fetch, whose answer may be older than they are. */
  #meanwhile: Item[] | null = null;

  constructor(fetch: () => Promise<Item[]>) {
    this.#fetch = fetch;
  }

  async refresh(): Promise<void> {
    const meanwhile: Item[] = (this.#meanwhile = []);
    try {
      const items = await this.#fetch();
      if (this.#meanwhile !== meanwhile) return;
      this.items = meanwhile.reduce(upserted, items);
      this.loaded = true;
      this.error = null;
    } catch (error) {
      if (this.#meanwhile !== meanwhile) return;
      if (!hasCode(error, 'disconnected', 'unreachable')) this.error = toPtylineError(error).message;
    }
    this.#meanwhile = null;
  }

  upsert(item: Item): void {
    this.#meanwhile?.push(item);
    this.items = upserted(this.items, item);
  }
}

function upserted<Item extends { id: string }>(items: Item[], item: Item): Item[] {
  const index = items.findIndex(({ id }) => id === item.id);
  return index < 0 ? [...items, item] : items.with(index, item);
}
