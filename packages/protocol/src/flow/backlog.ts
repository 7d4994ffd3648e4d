import { endOf, type StreamItem } from '../frames.ts';

/** A contiguous stretch of a stream, in memory. */
export class Backlog {
  #entries: { item: StreamItem; at: number }[] = [];
  #end: number;

  constructor(cursor: number) {
    this.#end = cursor;
  }

  get start(): number {
    return this.#entries[0]?.item.cursor ?? this.#end;
  }

  get end(): number {
    return this.#end;
  }

  /** An item that does not follow on replaces what was there. */
  add(item: StreamItem, at: number): void {
    if (item.cursor !== this.#end) this.#entries = [];
    this.#entries.push({ item, at });
    this.#end = endOf(item);
  }

  /** The rest of the item that holds `cursor`, with at most `most` bytes of output, and when it arrived. */
  from(cursor: number, most: number): { item: StreamItem; at: number } | null {
    const entry = cursor >= this.start ? this.#entries[this.#indexOf(cursor)] : undefined;
    if (!entry) return null;
    const { item, at } = entry;
    const into = cursor - item.cursor;
    if (item.type === 'output')
      return { at, item: { type: 'output', cursor, data: item.data.subarray(into, into + most) } };
    return item.type === 'pass' ? { at, item: { type: 'pass', cursor, length: item.length - into } } : entry;
  }

  dropBefore(cursor: number): void {
    this.#entries.splice(0, this.#indexOf(cursor));
  }

  /** The first entry that ends after `cursor`. */
  #indexOf(cursor: number): number {
    let [low, high] = [0, this.#entries.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const entry = this.#entries[middle];
      if (entry && endOf(entry.item) <= cursor) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
