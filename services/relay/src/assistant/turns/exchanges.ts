import { tokensIn } from '../context/budget.ts';
import { fenced } from '../context/data.ts';
import type { ModelMessage } from '../providers/models.ts';
import { fitResult, type Told } from '../tools/step.ts';

const LEFT_OUT = '[This result was left out for lack of room.]';
/** Tokens of a result's fence and framing. */
const AROUND = 50;

interface Result extends Told {
  call: { id: string; name: string };
  /** As it was last sent. While that stays the same, a provider can reuse its work on it. */
  sent?: { text: string; value: string };
}

/** The tool calls of one turn and their results, as messages. */
export class Exchanges {
  readonly #all: { message: ModelMessage; results: Result[] }[] = [];

  /** Gives the list for the results of the message's calls. */
  add(message: ModelMessage): Result[] {
    const results: Result[] = [];
    this.#all.push({ message, results });
    return results;
  }

  /** The oldest results are left out first, and the latest never is. */
  within(tokens: number): ModelMessage[] {
    const all = this.#all.flatMap(({ results }) => results);
    let left = tokens - tokensIn(JSON.stringify(this.#all.map(({ message }) => message))) - AROUND * all.length;
    for (const result of all.toReversed()) {
      const whole = fitResult(result.text, tokens);
      const text = (left -= tokensIn(whole)) >= 0 || result === all.at(-1) ? whole : LEFT_OUT;
      if (text !== result.sent?.text)
        result.sent = { text, value: text === LEFT_OUT ? text : fenced('tool result', text) };
    }
    return this.#all.flatMap(({ message, results }): ModelMessage[] => [
      message,
      {
        role: 'tool',
        content: results.map(({ call, failed, sent }) => ({
          type: 'tool-result',
          toolCallId: call.id,
          toolName: call.name,
          output: { type: failed ? 'error-text' : 'text', value: sent?.value ?? LEFT_OUT },
        })),
      },
    ]);
  }
}
