import { hasCode, toPtylineError } from '@ptyline/protocol';

/** Milliseconds for which a fetch with no answer holds up the next. */
const PATIENCE = 2000;

/** A list that the relay keeps. While offline, the last one fetched stays. */
export class Listing<Item extends { id: string }> {
  items = $state.raw<Item[]>([]);
  loaded = $state(false);
  error = $state<string | null>(null);
  readonly #fetch: () => Promise<Item[]>;
  /** For each fetch whose answer is still wanted, oldest first: the changes since it began, which that may lack. */
  #meanwhile: Item[][] = [];
  #fetching: Promise<void> = Promise.resolve();
  #next: Promise<void> | null = null;

  constructor(fetch: () => Promise<Item[]>) {
    this.#fetch = fetch;
  }

  /** However often it is asked during one fetch, one more follows: hundreds of hosts can come back at once. */
  refresh(): Promise<void> {
    return (this.#next ??= this.#fetching.then(() => {
      this.#next = null;
      const loading = this.#load();
      this.#fetching = Promise.race([loading, new Promise<void>((resolve) => setTimeout(resolve, PATIENCE))]);
      return loading;
    }));
  }

  upsert(item: Item): void {
    for (const changes of this.#meanwhile) changes.push(item);
    this.items = upserted(this.items, item);
  }

  async #load(): Promise<void> {
    const changes: Item[] = [];
    this.#meanwhile.push(changes);
    try {
      const items = await this.#fetch();
      const place = this.#meanwhile.indexOf(changes);
      if (place < 0) return;
      this.#meanwhile.splice(0, place + 1);
      this.items = changes.reduce(upserted, items);
      this.loaded = true;
      this.error = null;
    } catch (error) {
      if (!this.#meanwhile.includes(changes)) return;
      this.#meanwhile = this.#meanwhile.filter((each) => each !== changes);
      if (!hasCode(error, 'disconnected', 'unreachable')) this.error = toPtylineError(error).message;
    }
  }
}

function upserted<Item extends { id: string }>(items: Item[], item: Item): Item[] {
  const index = items.findIndex(({ id }) => id === item.id);
  return index < 0 ? [...items, item] : items.with(index, item);
}
