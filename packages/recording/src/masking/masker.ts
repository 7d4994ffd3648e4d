import { slice, type Entry } from '../entries.ts';
import type { Masks } from './masks.ts';
import { Sieve } from './sieve.ts';
import { NOTHING, type Bytes } from './symbols.ts';

/** Masks a stream of entries. Positions and lengths stay, though an entry may come out in several parts. */
export class Masker {
  readonly #masks: Masks;
  #sieve: Sieve;
  #waiting: Entry[] = [];

  constructor(masks: Masks) {
    this.#masks = masks;
    this.#sieve = new Sieve(masks.matcher);
  }

  /** The entries that are now final. A new masker could take over after the last of them, but not between them. */
  push(entry: Entry): Entry[] {
    if (entry.type === 'gap' || entry.type === 'exit') return [...this.#restart(entry.type === 'gap'), entry];
    // A mark or a resize takes one position, and may come in the middle of a secret.
    const bytes =
      'data' in entry
        ? Buffer.from(entry.data.buffer, entry.data.byteOffset, entry.data.length).toString('latin1')
        : NOTHING;
    if (bytes === '') return [];
    this.#waiting.push(entry);
    const final = this.#filled(this.#sieve.push(bytes));
    const last = final.at(-1);
    const whole = this.#waiting.splice(0, final.length).at(-1);
    if (last && whole && sizeOf(last) < sizeOf(whole)) this.#waiting.unshift(slice(whole, last.cursor + sizeOf(last)));
    return final;
  }

  /** What it holds back, masked as if whatever may be the start of a secret were one. It goes on holding it. */
  held(): Entry[] {
    return this.#filled(this.#sieve.rest(true));
  }

  end(): Entry[] {
    return this.#restart(false);
  }

  #restart(cutShort: boolean): Entry[] {
    const rest = this.#filled(this.#sieve.rest(cutShort));
    [this.#sieve, this.#waiting] = [new Sieve(this.#masks.matcher), []];
    return rest;
  }

  /** The first entries that wait, with these bytes in place of their own. */
  #filled(bytes: Bytes): Entry[] {
    const data = Buffer.from(bytes, 'latin1');
    const entries: Entry[] = [];
    let at = 0;
    for (const entry of this.#waiting) {
      if (at >= data.length) break;
      entries.push('data' in entry ? { ...entry, data: data.subarray(at, at + entry.data.length) } : entry);
      at += sizeOf(entry);
    }
    return entries;
  }
}

function sizeOf(entry: Entry): number {
  return 'data' in entry ? entry.data.length : 1;
}
