import { crc32 } from 'node:zlib';
import type { Vouched } from '@ptyline/protocol';
import { PASTE_END, PASTE_START } from '@ptyline/terminal';

const MOST_LINES = 1000;
const INTERRUPT = '\x03';

/** Who entered a line, and how many inputs the session had had by then. */
export interface Entered {
  actor: Vouched;
  inputs: number;
}

interface Line extends Entered {
  sum: number;
  atPrompt: boolean;
  /** It came with other lines, as in a paste. */
  inScript: boolean;
}

/**
 * Who entered each line that the shell may yet read. A line typed ahead looks like one that the running program took,
 * so lines are told apart by a checksum. Nothing of what was typed is kept.
 */
export class Authors {
  inputs = 0;
  #lines: Line[] = [];
  #sum = 0;
  #inScript = false;

  /** A line has been entered at this prompt, and the shell has not acted on it. */
  get entered(): boolean {
    return this.#lines.some(({ atPrompt }) => atPrompt);
  }

  /** Something was typed that the shell has not been seen to take. */
  get pending(): boolean {
    return this.#lines.length > 0 || this.#sum !== 0;
  }

  /** `ofScript`: it is one keystroke of several lines. */
  typed(actor: Vouched, data: Uint8Array, atPrompt: boolean, ofScript = false): void {
    const text = Buffer.from(data).toString('latin1').replaceAll(PASTE_START, '').replaceAll(PASTE_END, '');
    // An interrupt makes the terminal drop what is unread.
    const kept = text.lastIndexOf(INTERRUPT) + 1;
    if (kept > 0) [this.#lines, this.#sum, this.#inScript] = [[], 0, false];
    const parts = text
      .slice(kept)
      .split(/[\r\n]/)
      .slice(-MOST_LINES);
    const inScript = ofScript || (parts.length > 1 && (this.#inScript || parts.filter(Boolean).length > 1));
    this.inputs++;
    for (const [at, part] of parts.entries()) {
      if (part)
        [this.#sum, this.#inScript] = [crc32(Buffer.from(part, 'latin1'), this.#sum), this.#inScript || inScript];
      if (at === parts.length - 1) break;
      this.#lines.push({ actor, inputs: this.inputs, sum: this.#sum, atPrompt, inScript });
      [this.#sum, this.#inScript] = [0, false];
    }
    this.#lines.splice(0, this.#lines.length - MOST_LINES);
  }

  /** The shell is at a new prompt, so what is left was typed ahead of it. */
  prompted(): void {
    for (const line of this.#lines) line.atPrompt = false;
  }

  /** The shell has sat idle at its prompt, so a program took what is left from before. */
  idled(): void {
    if (!this.entered) this.#lines = [];
  }

  /** Who entered the command that is starting. One that was edited or recalled matches no checksum. */
  take(command: string): Vouched | undefined {
    const sum = crc32(command.slice(command.lastIndexOf('\n') + 1));
    const at = [
      this.#lines.findIndex((line) => line.atPrompt && this.#lines[0] === line),
      this.#lines.findIndex((line) => line.sum === sum),
      this.#lines.findIndex((line) => line.atPrompt),
    ].find((index) => index >= 0);
    return (at === undefined ? this.#lines.at(-1) : this.#lines.splice(0, at + 1).at(-1))?.actor;
  }

  /** Who entered a comment, if it is certain who did and that it came by itself. */
  takeComment(comment: string): Entered | undefined {
    const sum = crc32(comment.replace(/\n+$/, ''));
    const here = this.#lines.filter(({ atPrompt }) => atPrompt);
    const same = (here.length > 0 ? here : this.#lines).find((line) => line.sum === sum);
    const suspects = same ? [same] : here.length > 0 ? here : this.#lines;
    let last = suspects.at(-1);
    if (!last || suspects.some(({ actor }) => actor.id !== last?.actor.id || actor.kind !== last.actor.kind)) return;
    if (!same && last.inScript) return;
    this.#lines.splice(0, this.#lines.indexOf(last) + 1);
    // A pasted line may bring its own line end, before the Enter.
    const [next] = this.#lines;
    if (!last.inScript && next?.sum === 0 && next.actor.id === last.actor.id) last = this.#lines.shift();
    return last && !last.inScript ? { actor: last.actor, inputs: last.inputs } : undefined;
  }
}
