/** Text that only prints and moves to new lines. A line feed at the very start may be half of a split CR LF. */
const NOT_PLAIN = /[\n\x1b\x0b\x0c\x0e\x0f](?<!\r\n|^\n)/;
/** They bound the time that catching up takes, to some tens of milliseconds. */
const MOST = { characters: 1_500_000, parts: 1024 };
/** Milliseconds. Lines that are still kept after this long come too slowly to be dropped. */
const LONGEST_WAIT = 100;
/** Parsing those takes a tenth of the time at most. On a busy machine it would otherwise be what makes them slow. */
const REST = 9;
/** Text with no new line brings nothing nearer to being dropped. This much of it is no keystroke's echo either. */
const UNBROKEN = 4096;

/**
 * Plain text that an emulator has yet to parse, since nobody has looked at it. That keeps parsing out of a keystroke's
 * way, and lets a flood drop the lines that would have left the scrollback anyway.
 */
export class DeferredText {
  readonly #parse: (text: string) => void;
  #parts: { text: string; lines: number; at: number }[] = [];
  #lines = 0;
  #characters = 0;
  #restUntil = 0;

  constructor(parse: (text: string) => void) {
    this.#parse = parse;
  }

  static accepts(text: string): boolean {
    return !NOT_PLAIN.test(text);
  }

  get empty(): boolean {
    return this.#parts.length === 0;
  }

  /** After `keptLines` new lines, nothing from before them is left in the emulator. */
  add(text: string, keptLines: number): void {
    let lines = 0;
    for (let at = text.indexOf('\n', 1); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
    const now = performance.now();
    this.#parts.push({ text, lines, at: now });
    this.#lines += lines;
    this.#characters += text.length;
    while (this.#lines - (this.#parts[0]?.lines ?? 0) > keptLines) this.#shift();
    if (lines > 0 && now >= this.#restUntil) this.#parseOverdue(2 * text.length, now);
    const full = this.#characters > MOST.characters || this.#parts.length > MOST.parts;
    if (full || (this.#lines === 0 && this.#characters > UNBROKEN)) this.catchUp();
  }

  catchUp(): void {
    if (this.empty) return;
    const parts = this.#parts.splice(0);
    this.#lines = this.#characters = 0;
    this.#parse(parts.map(({ text }) => text).join(''));
  }

  /** So that little is left for when a slow flood ends. */
  #parseOverdue(characters: number, now: number): void {
    let due = '';
    while (due.length < characters && now - (this.#parts[0]?.at ?? now) > LONGEST_WAIT) due += this.#shift();
    if (!due) return;
    this.#parse(due);
    this.#restUntil = now + (1 + REST) * (performance.now() - now);
  }

  #shift(): string {
    const { text = '', lines = 0 } = this.#parts.shift() ?? {};
    this.#lines -= lines;
    this.#characters -= text.length;
    return text;
  }
}
