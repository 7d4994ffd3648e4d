import type { AssistantContent } from 'ai';
import { nameOf, Passing, ProviderFailure, refusalOf, type Asked } from './failures.ts';
import type { Part } from './sdk.ts';
import type { StepEvent, Tokens } from './step.ts';
import { WithoutThinking } from './thinking.ts';

/** Characters in one step's answer and reasoning: about four times what the hosted providers are allowed. */
const LONGEST_ANSWER = 128_000;

type Content = Exclude<AssistantContent, string>[number];
type Reason = Extract<StepEvent, { type: 'finish' }>['reason'];

const counted = (tokens: number | undefined): number | null =>
  tokens !== undefined && Number.isInteger(tokens) && tokens >= 0 && tokens < 2 ** 31 ? tokens : null;

/** Makes one response's parts into a step's events. */
export class Reading {
  /** The last thing that came was text of the answer. */
  inText = false;
  /** Anything has come from the model, if only reasoning. */
  begun = false;
  ended = false;
  tokens: Tokens = { input: null, output: null };
  readonly #asked: Asked;
  readonly #thinking = new WithoutThinking();
  readonly #reasoning = new Map<string, Content & { type: 'reasoning' }>();
  readonly #calls: (Content & { type: 'tool-call' })[] = [];
  #text = '';
  #length = 0;

  constructor(asked: Asked) {
    this.#asked = asked;
  }

  take(part: Part): StepEvent[] {
    this.inText = false;
    if (this.#length > LONGEST_ANSWER) return this.#finish('length');
    switch (part.type) {
      case 'text-delta':
        this.#count(part.text);
        return this.#show(this.#thinking.add(part.text));
      case 'reasoning-start':
      case 'reasoning-delta': {
        const more = 'text' in part ? part.text : '';
        const before = this.#reasoning.get(part.id);
        const providerOptions = part.providerMetadata ?? before?.providerOptions;
        const text = (before?.text ?? '') + more;
        this.#reasoning.set(part.id, { type: 'reasoning', text, ...(providerOptions && { providerOptions }) });
        this.#count(more);
        return [];
      }
      case 'tool-input-delta':
        this.#count(part.delta);
        return [];
      case 'tool-call': {
        const { toolCallId, toolName, providerMetadata: providerOptions } = part;
        // What is not JSON comes as a string, which providers would refuse to be sent back.
        const input: unknown = typeof part.input === 'object' && part.input ? part.input : {};
        this.#calls.push({
          type: 'tool-call',
          toolCallId,
          toolName,
          input,
          ...(providerOptions && { providerOptions }),
        });
        return [];
      }
      case 'error':
        throw this.failureOf(part.error);
      case 'finish-step': {
        const { finishReason, rawFinishReason, usage } = part;
        if (rawFinishReason === undefined) throw this.cut();
        if (rawFinishReason === 'error' || rawFinishReason === 'abort') throw this.cut();
        this.tokens = { input: counted(usage.inputTokens), output: counted(usage.outputTokens) };
        return this.#finish(
          finishReason === 'length' ? 'length' : finishReason === 'content-filter' ? 'refused' : 'stop',
        );
      }
      default:
        return [];
    }
  }

  cut(): Passing {
    return new Passing(`The stream from ${nameOf(this.#asked.endpoint)} was cut before the answer ended`, 'Try again.');
  }

  /** The SDK's own messages quote whole responses, so none is passed on. */
  failureOf(error: unknown): Error {
    if (error instanceof ProviderFailure) return error;
    if (!(error instanceof Error)) return refusalOf(this.#asked, { body: error });
    const { name, responseBody, statusCode, value, cause } = error as Error & Record<string, unknown>;
    if (cause instanceof ProviderFailure) return cause;
    if (/InvalidPrompt|MissingToolResults/.test(name)) return new Error(`The request is malformed (${name}).`);
    const body = typeof responseBody === 'string' ? responseBody : JSON.stringify(value ?? null);
    if (Number(statusCode) >= 400 || /"(error|detail)"/.test(body)) return refusalOf(this.#asked, { body });
    if (!/JSONParse|TypeValidation/.test(name) && !responseBody) return this.cut();
    return new ProviderFailure(
      `The answer from ${nameOf(this.#asked.endpoint)} is not in the provider's format. A relay admin must check the provider and its URL.`,
    );
  }

  #count(text: string): void {
    this.begun = true;
    this.#length += text.length;
  }

  #show(text: string): StepEvent[] {
    this.#text += text;
    this.inText = this.#text !== '';
    return text ? [{ type: 'text', text }] : [];
  }

  #finish(given: Reason): StepEvent[] {
    this.ended = true;
    const events = this.#show(this.#thinking.end());
    // A call that was cut short may say something else than was meant.
    const calls = given === 'stop' ? this.#calls : [];
    const who = nameOf(this.#asked.endpoint);
    const [cutOff, declined] = ["The answer was cut at the model's output limit.", `${who} declined to answer that.`];
    if (this.#text === '' && calls.length === 0)
      throw new ProviderFailure(
        given === 'refused'
          ? declined
          : `${this.#asked.model} ${given === 'length' ? 'reached its output limit before it answered' : 'gave an empty answer'}. Try again, or choose another model.`,
      );
    if (given !== 'stop') events.push({ type: 'notice', text: given === 'length' ? cutOff : declined });
    for (const { toolCallId: id, toolName: name, input } of calls) events.push({ type: 'tool', id, name, input });
    const signed = [...this.#reasoning.values()].filter(({ providerOptions }) => providerOptions);
    const content: Content[] = [
      ...signed,
      ...(this.#text ? [{ type: 'text' as const, text: this.#text }] : []),
      ...calls,
    ];
    const reason = calls.length > 0 ? 'tools' : given;
    return [...events, { type: 'finish', reason, tokens: this.tokens, message: { role: 'assistant', content } }];
  }
}
