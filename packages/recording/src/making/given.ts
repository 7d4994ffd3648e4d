import type { Moment } from '../entries.ts';

/** Characters from the earlier parts of a line that come with a later one. No longer text can be searched for. */
export const CONTEXT = 1024;

/** A line as a person read it. One that is taller than the screen, or that a mark divides, comes in parts. */
export interface RenderedLine {
  text: string;
  /** It is on the screen then. */
  moment: Moment;
  /** It goes on from the one before. This is how that ended, and the cursor of the line's first part. */
  after?: { text: string; cursor: number };
}

/** A line that is on the screen. */
export interface Shown {
  text: string;
  rows: number;
  /** Since when it has had this text. */
  moment: Moment;
  /** How many of its characters have been given. It is -1 at first, so that an empty line is given too. */
  given: number;
  /** It stayed through a pause in the output. */
  settled: boolean;
  /** It is inserted text that may yet grow or go. */
  open?: boolean;
  /** What it had at a mark, such as output without a last newline before the next prompt. */
  part?: { length: number; moment: Moment } | undefined;
}

/** The lines that have become final, in order. */
export class Given {
  /** The line that was given last, which alone can go on in another part. */
  latest: Shown | undefined;
  /** How that ends. With none, what it gains is a new line. */
  ending: RenderedLine['after'];
  characters = 0;
  #lines: RenderedLine[] = [];

  /** Gives what is new in a line. */
  add(line: Shown): RenderedLine[] {
    const { text, given, part, moment } = line;
    if (given >= text.length) return [];
    let from = Math.max(0, given);
    if (line !== this.latest) [from, this.ending] = [0, undefined];
    [this.latest, line.given, line.part] = [line, text.length, undefined];
    const first = this.#lines.length;
    if (part && part.length > from && part.length < text.length)
      this.#push(text.slice(from, (from = part.length)), part.moment);
    this.#push(text.slice(from), moment);
    return this.#lines.slice(first);
  }

  /** Takes back what one `add` gave. False if it has been taken. */
  withdraw(parts: RenderedLine[]): boolean {
    const last = this.#lines.findLastIndex((line) => line === parts.at(-1));
    if (last < 0 || this.#lines[last + 1]?.after) return false;
    for (const { text } of this.#lines.splice(last + 1 - parts.length, parts.length)) this.characters -= text.length;
    return true;
  }

  take(): RenderedLine[] {
    this.characters = 0;
    return this.#lines.splice(0);
  }

  #push(text: string, moment: Moment): void {
    const after = this.ending;
    const line = after ? { text, moment, after } : { text, moment };
    this.#lines.push(line);
    this.characters += text.length;
    this.ending = { text: ((after?.text ?? '') + text).slice(-CONTEXT), cursor: (after ?? moment).cursor };
  }
}
