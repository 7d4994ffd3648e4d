import { Malformed } from './cast-events.ts';

/** A file's first bytes, in hex. Windows PowerShell's `>` writes UTF-16. */
const UTF16 = { fffe: 'utf-16le', feff: 'utf-16be' };
const COMPRESSED = { '1f8b': 'gzip', '28b52ffd': 'zstd' };
const TELLING = 4;

/** A file's bytes as UTF-8, without the zeros that a crash can leave at its end. */
export class CastBytes {
  /** What came last was zeros. */
  padded = false;
  /** Null once there was enough to tell the encoding. */
  #start: Buffer | null = Buffer.alloc(0);
  #utf16: InstanceType<typeof TextDecoder> | undefined;

  push(given: Uint8Array): Uint8Array {
    const bytes = this.#decode(given);
    if (bytes.length === 0) return bytes;
    const end = bytes.findLastIndex((byte) => byte !== 0) + 1;
    // Zeros that something follows are damage. One is enough to have their line refused.
    const zero = Buffer.alloc(this.padded && end > 0 ? 1 : 0);
    this.padded = end < bytes.length;
    return Buffer.concat([zero, bytes.subarray(0, end)]);
  }

  /** All of a file that was too short to tell. */
  end(): Uint8Array {
    return this.#start ?? new Uint8Array();
  }

  #decode(bytes: Uint8Array): Uint8Array {
    if (!this.#start) return this.#utf16 ? Buffer.from(this.#utf16.decode(bytes, { stream: true })) : bytes;
    const start = (this.#start = Buffer.concat([this.#start, bytes]));
    if (start.length < TELLING) return new Uint8Array();
    this.#start = null;
    const named = (kinds: Record<string, string>): string | undefined =>
      Object.entries(kinds).find(([magic]) => start.toString('hex', 0, TELLING).startsWith(magic))?.[1];
    const [compression, encoding] = [named(COMPRESSED), named(UTF16)];
    if (compression) throw new Malformed(`the file is compressed. Unpack it first, with "${compression} -d"`);
    if (encoding) this.#utf16 = new TextDecoder(encoding);
    return this.#decode(start);
  }
}
