import type { Turn, TurnPart } from '@ptyline/protocol';
import type { MarkedToken } from 'marked';
import { blocksOf, spoken } from '../ui/markdown.ts';
import { describeProgress, describeTool, ENDINGS } from './wording.ts';

/** What a screen reader is told of a turn: each paragraph once it is whole, and never a token at a time. */
export class Narrator {
  #blocks: MarkedToken[] = [];
  readonly #said = new WeakMap<TurnPart | MarkedToken, string[]>();

  narrate({ parts, status, error }: Turn): string[] {
    const said = parts.flatMap((part, index) =>
      status === 'answering' && index === parts.length - 1 && part.type === 'text'
        ? this.#growing(part.text)
        : this.#once(part, () => wordsOf(part)),
    );
    if (status === 'answering') return ['Answering.', ...said];
    const end = status === 'done' ? 'End of the answer.' : `${ENDINGS[status].label}. ${error?.message ?? ''}`;
    return ['Answering.', ...said, end];
  }

  #growing(text: string): string[] {
    this.#blocks = blocksOf(text, true, this.#blocks);
    return this.#blocks.slice(0, -1).flatMap((block) => this.#once(block, () => [spoken([block])]));
  }

  #once(piece: TurnPart | MarkedToken, say: () => string[]): string[] {
    const words = this.#said.get(piece) ?? say();
    this.#said.set(piece, words);
    return words;
  }
}

function wordsOf(part: TurnPart): string[] {
  if (part.type === 'notice') return [part.text];
  if (part.type === 'step') return [`${describeTool(part.tool)} ${part.subject}: ${describeProgress(part).text}`];
  return blocksOf(part.text).map((block) => spoken([block]));
}
