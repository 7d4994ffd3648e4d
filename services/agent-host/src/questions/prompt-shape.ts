import type { Screen } from '@ptyline/terminal';
import type { Mark } from '../shell/marks.ts';

const UP_OR_DOWN = /\n|\x1bM|\x1b\[(\d*)[AF]/g;

/** What the shell's prompt looks like, so that its first row can be found after anything has moved it. */
export class PromptShape {
  /** zsh's `prompt` mark comes after its prompt, and the others' before. */
  readonly #marksLate: boolean;
  #drawing = false;
  /** Its lines before the last, and the last one's final row. */
  #above = 0;
  #last = '';

  constructor(shell: string | undefined) {
    this.#marksLate = shell === 'zsh';
  }

  output(data: Buffer): void {
    if (!this.#drawing) return;
    for (const [move, count] of data.toString('latin1').matchAll(UP_OR_DOWN))
      this.#above = Math.max(0, this.#above + (move === '\n' ? 1 : -(Number(count) || 1)));
  }

  mark({ type }: Mark, screen: Screen): void {
    if (type === 'end' || (type === 'prompt' && !this.#marksLate))
      [this.#drawing, this.#above, this.#last] = [true, 0, ''];
    else if (type === 'start' || type === 'off') this.#drawing = false;
    else if (type === 'drawn') [this.#drawing, this.#last] = [false, screen.beforeCursor];
  }

  /**
   * Rows above which text may go, the best first. One that is too high does no harm. A job that has `overwritten` the
   * prompt has left the cursor far from it.
   */
  tops(screen: Screen, overwritten: boolean): number[] {
    const { row } = screen.cursor;
    const lines = screen.read().slice(0, row + 1);
    const startOf = (within: number): number => lines.slice(0, within + 1).findLastIndex(({ wrapped }) => !wrapped);
    const topFrom = (last: number): number => {
      let top = startOf(last);
      for (let line = 0; line < this.#above && top > 0; line++) top = startOf(top - 1);
      return Math.max(0, top);
    };
    const last = this.#last.trim() ? lines.findLastIndex(({ text }) => `${text} `.startsWith(this.#last)) : -1;
    return last < 0 ? [topFrom(row)] : overwritten ? [topFrom(last), topFrom(row)] : [topFrom(last)];
  }
}
