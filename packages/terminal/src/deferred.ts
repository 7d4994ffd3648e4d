/** Text that only prints and moves to new lines. A line feed at the very start may be half of a split CR LF. */
const NOT_PLAIN = /[\x1b\x0b\x0c\x0e\x0f]|[^\r]\n/;
/** They bound the time that catching up takes, to some tens of milliseconds. */
const MOST = { characters: 1_500_000, parts: 1024 };
/** Milliseconds. Lines that are still kept after this long come too slowly to be dropped. */
const LONGEST_WAIT = 100;
/** Parsing those takes a tenth of the time at most. On a busy machine it would otherwise be what makes them slow. */
const REST = 9;

/**
 * Plain text that an emulator has yet to parse, since nobody has looked at it. That keeps parsing out of a keystroke's
 * way, and lets a flood drop the lines that would have left the scrollback anyway.
 */
export class DeferredText {
  #parts: { text: string; lines: number; at: number }[] = [];
  #lines = 0;
  #characters = 0;
  #restUntil = 0;

  static accepts(text: string): boolean {
    return !NOT_PLAIN.test(text);
  }

  get empty(): boolean {
    return this.#parts.length === 0;
  }

  get full(): boolean {
    return this.#characters > MOST.characters || this.#parts.length > MOST.parts;
  }

  /**
   * After `keptLines` new lines, nothing from before them is left in the emulator. Gives what should be parsed now, so
   * that little is left for when a slow flood ends. That is none for a keystroke, and about twice `text` at most.
   */
  add(text: string, keptLines: number, now: number): string {
    let lines = 0;
    for (let at = text.indexOf('\n', 1); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
    this.#parts.push({ text, lines, at: now });
    this.#lines += lines;
    this.#characters += text.length;
    if (lines === 0) return '';
    while (this.#lines - (this.#parts[0]?.lines ?? 0) > keptLines) this.#shift();
    if (now < this.#restUntil) return '';
    let due = '';
    while (due.length < 2 * text.length && now - (this.#parts[0]?.at ?? now) > LONGEST_WAIT) due += this.#shift();
    return due;
  }

  /** When what `add` gave was parsed. */
  parsed(from: number, to: number): void {
    this.#restUntil = to + REST * (to - from);
  }

  take(): string {
    this.#lines = this.#characters = 0;
    return this.#parts
      .splice(0)
      .map(({ text }) => text)
      .join('');
  }

  #shift(): string {
    const { text = '', lines = 0 } = this.#parts.shift() ?? {};
    this.#lines -= lines;
    this.#characters -= text.length;
    return text;
  }
}
