/** A mark is `ESC ] 7770 ; SECRET ; PAYLOAD BEL`. */
const PUBLIC = '\x1b]7770;';
const BEL = 0x07;
const ESC = 0x1b;
/** CAN makes a terminal forget an unfinished sequence. */
const CANCEL = Buffer.from([0x18]);
const LONGEST_PAYLOAD = 256 * 1024;
const NOTHING = Buffer.alloc(0);

export function markOf(secret: string, payload: string): string {
  return `${PUBLIC}${secret};${payload}\x07`;
}

export interface MarkEvents {
  output(data: Buffer): void;
  mark(payload: Buffer): void;
}

/** Takes a session's marks out of its output, so that the secret is never logged or shown. */
export class MarkSplitter {
  readonly #opening: Buffer;
  readonly #events: MarkEvents;
  /** The end of the output so far, where it could be the start of a mark, and how much of that has been passed on. */
  #partial: Buffer = NOTHING;
  #passed = 0;
  #payload: Buffer | null = null;

  constructor(secret: string, events: MarkEvents) {
    this.#opening = Buffer.from(`${PUBLIC}${secret}`);
    this.#events = events;
  }

  push(chunk: Buffer): void {
    let rest = this.#partial.length > 0 ? Buffer.concat([this.#partial, chunk]) : chunk;
    let passed = this.#passed;
    this.#partial = NOTHING;
    this.#passed = 0;
    while (rest.length > 0) {
      if (this.#payload) {
        rest = this.#collect(this.#payload, rest);
        continue;
      }
      const at = rest.indexOf(this.#opening);
      if (at < 0) return this.#holdPartial(rest, passed);
      this.#output(at < passed ? CANCEL : rest.subarray(passed, at));
      this.#payload = NOTHING;
      rest = rest.subarray(at + this.#opening.length);
      passed = 0;
    }
  }

  /** Only what could be part of the secret is held back, so that a lone ESC is never delayed. */
  #holdPartial(bytes: Buffer, passed: number): void {
    const window = bytes.subarray(-this.#opening.length);
    const escape = window.lastIndexOf(ESC);
    const tail = escape < 0 ? NOTHING : window.subarray(escape);
    if (tail.length > 0 && tail.equals(this.#opening.subarray(0, tail.length))) {
      this.#partial = tail;
      this.#passed = Math.min(tail.length, PUBLIC.length);
    }
    this.#output(bytes.subarray(passed, bytes.length - this.#partial.length + this.#passed));
  }

  /** Returns what follows the mark. One that an ESC cuts short is dropped, and one that never ends is output at the limit. */
  #collect(before: Buffer, bytes: Buffer): Buffer {
    const end = bytes.findIndex((byte) => byte === BEL || byte === ESC);
    if (bytes[end] === ESC) {
      this.#payload = null;
      return bytes.subarray(end);
    }
    const payload = Buffer.concat([before, end < 0 ? bytes : bytes.subarray(0, end)]);
    this.#payload = end < 0 && payload.length <= LONGEST_PAYLOAD ? payload : null;
    if (end >= 0) this.#events.mark(payload.subarray(';'.length));
    else if (!this.#payload) this.#output(payload);
    return end < 0 ? NOTHING : bytes.subarray(end + 1);
  }

  #output(data: Buffer): void {
    if (data.length > 0) this.#events.output(data);
  }
}
