/** Earlier turns, as messages. */
import { answerOf, type Turn } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';
import { fitted, shares, tokensIn } from './budget.ts';
import { cleaned, fenced } from './data.ts';

export interface Message {
  role: 'user' | 'assistant';
  content: string;
}

/** `attached` is the text of its attachment, where that is at hand. */
export type PastTurn = Pick<Turn, 'question' | 'attachment' | 'status' | 'parts'> & { attached?: string | null };

interface Told {
  question: string;
  attached: string;
  answer: string;
  steps: string;
  ending: string;
}

const ENDINGS: Record<Turn['status'], string> = {
  done: '',
  answering: '[Your last answer was not finished.]',
  stopped: '[The user stopped your last answer before its end.]',
  failed: '[Your last answer failed before its end.]',
  interrupted: '[Your last answer was cut off by a restart.]',
};
/** Tokens of one step's result, and of an earlier attachment. */
const MOST = { result: 300, attached: 4000 };
/** Tokens of a turn's fences and labels, and the fewest that a turn is worth cutting to. */
const AROUND = 110;
const LEAST = 200;

/** The latest turns that a number of tokens could hold. */
export class History {
  readonly #told: Told[] = [];
  readonly #count: number;

  constructor(turns: readonly PastTurn[], masks: Masks, tokens: number) {
    this.#count = turns.length;
    for (const turn of turns.toReversed()) {
      if (this.wants >= tokens) break;
      this.#told.unshift(tell(turn, masks));
    }
  }

  get wants(): number {
    return this.#told.reduce((sum, told) => sum + costOf(told), 0);
  }

  /**
   * Roles alternate, as some providers demand. Steps and their results are data, so they are no part of what the model
   * said: they open the next message, and `opening` is that for the new question.
   */
  within(tokens: number): { messages: Message[]; opening: string } {
    const kept: Told[] = [];
    for (const told of this.#told.toReversed()) {
      const cost = costOf(told);
      if (cost <= tokens) kept.unshift(told);
      else if (tokens >= LEAST) kept.unshift(shortened(told, tokens - AROUND));
      if ((tokens -= cost) <= 0) break;
    }
    const left = this.#count - kept.length;
    let opening = left > 0 ? `[${left} earlier ${left === 1 ? 'turn was' : 'turns were'} left out.]` : '';
    const messages = kept.flatMap(({ question, attached, answer, steps, ending }): Message[] => {
      const content = paragraphs(opening, attached && fenced('attachment', attached), question);
      opening = paragraphs(steps && fenced('steps that you took in your last answer', steps), ending);
      return [
        { role: 'user', content },
        { role: 'assistant', content: answer || '[no answer]' },
      ];
    });
    return { messages, opening };
  }
}

export function paragraphs(...texts: string[]): string {
  return texts.filter(Boolean).join('\n\n');
}

function tell(turn: PastTurn, masks: Masks): Told {
  const clean = (text: string): string => cleaned(masks, text).trim();
  const steps = turn.parts.flatMap((step) => {
    if (step.type !== 'step') return [];
    const outcome = step.status.replace('_', ' ') + (step.exitCode === null ? '' : `, exit code ${step.exitCode}`);
    const result = fitted(clean(step.result ?? ''), MOST.result, 0.2);
    return [`${step.tool}: ${fitted(clean(step.subject), MOST.result, 0.7)}\n[${outcome}]\n${result}`.trimEnd()];
  });
  const attached = turn.attachment && `${turn.attachment.label}:\n${turn.attached ?? '[no longer included]'}`;
  return {
    question: clean(turn.question) || '[empty]',
    attached: fitted(clean(attached ?? ''), MOST.attached, 0.3),
    answer: clean(answerOf(turn)),
    steps: steps.join('\n\n'),
    ending: ENDINGS[turn.status],
  };
}

function costOf({ question, attached, answer, steps, ending }: Told): number {
  const fences = [attached, steps].filter(Boolean).length;
  return tokensIn(question + attached + answer + steps + ending) + 10 + 40 * fences;
}

function shortened(told: Told, tokens: number): Told {
  const weights = { question: 3, answer: 3, steps: 2, attached: 1 };
  const fields = Object.keys(weights) as (keyof typeof weights)[];
  const rooms = shares(
    fields.map((field) => ({ wants: tokensIn(told[field]), weight: weights[field] })),
    tokens,
  );
  const cut = fields.map((field, index) => [field, fitted(told[field], rooms[index] ?? 0, 0.5)]);
  return { ...told, ...(Object.fromEntries(cut) as Partial<Told>) };
}
