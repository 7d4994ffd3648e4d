const [OPEN, CLOSE] = ['<think>', '</think>'];

/** Drops the `<think>` block with which some models begin, and the space around it. The same tag later on is text. */
export class WithoutThinking {
  #state: 'before' | 'thinking' | 'answer' = 'before';
  #held = '';

  add(text: string): string {
    if (this.#state === 'answer') return text;
    this.#held += text;
    if (this.#state === 'thinking') {
      const end = this.#held.indexOf(CLOSE);
      this.#held = end < 0 ? this.#held.slice(-CLOSE.length) : this.#held.slice(end + CLOSE.length);
      if (end < 0) return '';
      this.#state = 'before';
    }
    this.#held = this.#held.trimStart();
    if (this.#held.startsWith(OPEN)) {
      this.#state = 'thinking';
      return this.add('');
    }
    return OPEN.startsWith(this.#held) ? '' : this.end();
  }

  /** What was held back in case it began the tag. */
  end(): string {
    if (this.#state !== 'before') return '';
    this.#state = 'answer';
    return this.#held;
  }
}
