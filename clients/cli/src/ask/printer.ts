import type { Turn, TurnPart } from '@ptyline/protocol';
import { inert, printable } from '@ptyline/terminal';
import { Prose } from '@ptyline/terminal/prose';
import { exactly } from '../exactly.ts';
import type { Invocation } from '../invocation.ts';

type Step = Extract<TurnPart, { type: 'step' }>;
type Writer = Pick<Prose, 'add' | 'end'>;

const WIDEST = 120;

/** Prints a turn as it grows, each piece once: the answer on stdout, and steps and notices on stderr. */
export class TurnPrinter {
  readonly #invocation: Invocation;
  /** The part that is being printed, and how much of it has been. */
  #index = 0;
  #printed = 0;
  #writer: Writer | null = null;
  #status: Step['status'] | null = null;

  constructor(invocation: Invocation) {
    this.#invocation = invocation;
  }

  show({ parts, status }: Turn): void {
    for (let part; (part = parts[this.#index]); this.#next()) {
      if (part.type === 'text') this.#text(part.text);
      else if (part.type === 'step') this.#step(part);
      else this.#invocation.note(part.text);
      const mayGrow = part.type === 'step' ? !hasEnded(part) : part.type === 'text' && part === parts.at(-1);
      if (mayGrow && status === 'answering') return;
    }
  }

  /** Prints what is held back of a text, and ends its line. */
  end(): void {
    if (this.#writer) process.stdout.write(this.#writer.end());
    this.#writer = null;
  }

  #next(): void {
    this.end();
    [this.#index, this.#printed, this.#status] = [this.#index + 1, 0, null];
  }

  #text(text: string): void {
    const { options, env } = this.#invocation;
    const { isTTY, columns } = process.stdout;
    if (options.json) return;
    this.#writer ??= isTTY ? new Prose({ cols: Math.min(columns || 80, WIDEST), colour: !env.NO_COLOR }) : verbatim();
    process.stdout.write(this.#writer.add(text.slice(this.#printed)));
    this.#printed = text.length;
  }

  #step(step: Step): void {
    if (this.#status === null) {
      const lines = step.subject.split('\n');
      const { show, note } = exactly(lines);
      this.#invocation.note(
        `Step: ${printable(step.tool)}`,
        ...lines.filter(Boolean).map((line) => `  │ ${show(line)}`),
        ...note,
      );
    }
    if (step.status !== this.#status && hasEnded(step)) this.#invocation.note(`  ${outcomeOf(step)}`);
    this.#status = step.status;
  }
}

function hasEnded({ status }: Step): boolean {
  return status !== 'running' && status !== 'awaiting_approval' && status !== 'awaiting_control';
}

function outcomeOf({ status, exitCode, result }: Step): string {
  if (status === 'done') return exitCode === null ? 'done' : `exited with code ${exitCode}`;
  return result && status !== 'stopped' ? `${status}: ${result.split('\n')[0]}` : status;
}

/** For a pipe: the model's own Markdown, with whatever could act on a terminal shown as an escape. */
function verbatim(): Writer {
  let last = '\n';
  return {
    add(text) {
      last = text.at(-1) ?? last;
      return text.replace(/[^\n\t]+/g, inert);
    },
    end: () => (last === '\n' ? '' : '\n'),
  };
}
