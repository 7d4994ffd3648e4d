import { PtylineError, TRANSFER, type TransferPart, type TransferSource } from '@ptyline/protocol';

/** Bytes in the first step, which is all that a reader waits for before it is answered. */
const FIRST = 128 * 1024;

/** The files that were wanted of a source, one after another. One step is read ahead. */
export class Contents {
  readonly #source: TransferSource;
  #ahead: ReturnType<TransferSource['read']> | null = null;
  #parts: TransferPart[] = [];
  #bytes: Uint8Array[] = [];

  constructor(source: TransferSource) {
    this.#source = source;
  }

  /** Passes over the next file if not even its start can be read, and gives why. */
  async failureOfNext(): Promise<PtylineError | null> {
    const { error, length } = await this.#peek();
    if (!error) return null;
    this.#parts.shift();
    this.#take(length);
    return PtylineError.from(error);
  }

  /** The next file's true size, if it has all come. The files of /proc and /sys state another. */
  get sizeOfNext(): number | undefined {
    const [part] = this.#parts;
    return part?.sha256 ? part.length : undefined;
  }

  async *next(): AsyncGenerator<Uint8Array> {
    for (let last = false; !last;) {
      const { length, sha256, error } = await this.#peek();
      if (error) throw PtylineError.from(error);
      this.#parts.shift();
      yield* this.#take(length);
      last = sha256 !== undefined;
    }
  }

  async #peek(): Promise<TransferPart> {
    if (this.#parts.length === 0) {
      const batch = await (this.#ahead ?? this.#source.read({ budget: FIRST }));
      [this.#parts, this.#bytes] = [batch.parts, batch.bytes];
      this.#ahead = batch.more ? this.#source.read({ budget: TRANSFER.piece }) : null;
      this.#ahead?.catch(() => undefined);
    }
    if (!this.#parts[0]) throw tooLittle();
    return this.#parts[0];
  }

  #take(length: number): Uint8Array[] {
    const taken: Uint8Array[] = [];
    for (let left = length; left > 0;) {
      const chunk = this.#bytes.shift();
      if (!chunk) throw tooLittle();
      if (chunk.length > left) this.#bytes.unshift(chunk.subarray(left));
      taken.push(chunk.subarray(0, left));
      left -= chunk.length;
    }
    return taken;
  }
}

const tooLittle = (): PtylineError => new PtylineError('bad_frame', 'The host sent less than it had listed.');
