import { Masker, type Masks } from '@ptyline/recording/masking';

/**
 * Passes a stream of text on unchanged, but never part of what may be a secret. On a terminal a key's echo can come
 * between two pieces of an answer, and the recording would then not recognise a secret that they share.
 */
export class WholeSecrets {
  readonly #masker: Masker;
  #unsent = Buffer.alloc(0);
  #cursor = 0;

  constructor(masks: Masks) {
    this.#masker = new Masker(masks);
  }

  add(text: string): string {
    const data = Buffer.from(text);
    this.#masker.push({ type: 'text', cursor: this.#cursor, offset: 0, time: 0, data });
    this.#cursor += data.length;
    const unsent = Buffer.concat([this.#unsent, data]);
    const held = Buffer.concat(this.#masker.held().flatMap((entry) => ('data' in entry ? [entry.data] : [])));
    const undecided = held.subarray(Math.max(0, held.length - unsent.length));
    const from = unsent.length - undecided.length;
    const first = undecided.findIndex((byte, at) => byte !== unsent[from + at]);
    const end = first < 0 ? unsent.length : from + first;
    this.#unsent = unsent.subarray(end);
    return unsent.toString('utf8', 0, end);
  }

  rest(): string {
    return this.#unsent.toString();
  }
}
