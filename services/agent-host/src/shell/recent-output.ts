import type { LogRecord } from '../log/records.ts';

/** The start of the latest run's output spares reading the log, and outlasts it when the output is huge. */
const HEAD = 256 * 1024;
/** Room for zsh's flag and its padding on the widest screen, and for what a `precmd` function prints after it. */
const TAIL = 8192;

/** The two stretches of output that are kept in memory. */
export class RecentOutput {
  #head: { offset: number; parts: Buffer[]; bytes: number } | null = null;
  #tail: Buffer = Buffer.alloc(0);
  readonly #keepsTail: boolean;

  constructor(keepsTail: boolean) {
    this.#keepsTail = keepsTail;
  }

  add({ offset, data }: LogRecord): void {
    const head = this.#head;
    if (head && head.bytes < HEAD && offset === head.offset + head.bytes) {
      head.parts.push(Buffer.from(data));
      head.bytes += data.length;
    }
    if (!this.#keepsTail) return;
    this.#tail = Buffer.concat([
      this.#tail.subarray(Math.max(0, this.#tail.length + data.length - TAIL)),
      data.subarray(-TAIL),
    ]);
  }

  /** Reads go to the log from now on. */
  forget(): void {
    this.#head = null;
  }

  keepFrom(offset: number): void {
    this.#head = { offset, parts: [], bytes: 0 };
  }

  /** What is kept from `since` on, up to `until`. */
  read(since: number, until: number): Buffer {
    const head = this.#head;
    if (!head || since < head.offset) return Buffer.alloc(0);
    if (head.parts.length > 1) head.parts = [Buffer.concat(head.parts)];
    return head.parts[0]?.subarray(since - head.offset, until - head.offset) ?? Buffer.alloc(0);
  }

  /** How many bytes ago zsh's PROMPT_SP began: its flag, a row of spaces, and a return that wipes the flag. */
  sinceEolMark(flag: string): number {
    const tail = this.#tail.toString('latin1');
    const [wipe] = [...tail.matchAll(/ \r *\r/g)].slice(-1);
    if (!wipe) return 0;
    let padding = wipe.index;
    while (tail[padding - 1] === ' ') padding--;
    const bytes = Buffer.from(flag).toString('latin1');
    return tail.length - padding + (tail.endsWith(bytes.trimEnd(), padding) ? bytes.trimEnd().length : 0);
  }
}
