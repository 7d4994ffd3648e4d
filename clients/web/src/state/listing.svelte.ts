import { hasCode, toPtylineError } from '@ptyline/protocol';

/** A list that the relay keeps. While offline, the last one fetched stays. */
export class Listing<Item extends { id: string }> {
  items = $state.raw<Item[]>([]);
  loaded = $state(false);
  error = $state<string | null>(null);
  readonly #fetch: () => Promise<Item[]>;
  /** Changes that arrived during the fetch, whose answer may be older than they are. */
  #meanwhile: Item[] | null = null;
  #fetching: Promise<void> = Promise.resolve();
  #next: Promise<void> | null = null;

  constructor(fetch: () => Promise<Item[]>) {
    this.#fetch = fetch;
  }

  /** However often it is asked during one fetch, one more follows: hundreds of hosts can come back at once. */
  refresh(): Promise<void> {
    return (this.#next ??= this.#fetching.then(() => {
      this.#next = null;
      return (this.#fetching = this.#load());
    }));
  }

  upsert(item: Item): void {
    this.#meanwhile?.push(item);
    this.items = upserted(this.items, item);
  }

  async #load(): Promise<void> {
    const meanwhile: Item[] = (this.#meanwhile = []);
    try {
      const items = await this.#fetch();
      this.items = meanwhile.reduce(upserted, items);
      this.loaded = true;
      this.error = null;
    } catch (error) {
      if (!hasCode(error, 'disconnected', 'unreachable')) this.error = toPtylineError(error).message;
    }
    this.#meanwhile = null;
  }
}

function upserted<Item extends { id: string }>(items: Item[], item: Item): Item[] {
  const index = items.findIndex(({ id }) => id === item.id);
  return index < 0 ? [...items, item] : items.with(index, item);
}
