/** The only file that runs the `ai` SDK, so that a relay with no provider never loads it. The SDK is not given the key. */
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import {
  jsonSchema,
  simulateStreamingMiddleware,
  streamText,
  wrapLanguageModel,
  type JSONSchema7,
  type TextStreamPart,
  type ToolSet,
} from 'ai';
import { z } from 'zod';
import type { Line } from './line.ts';
import type { Step } from './step.ts';

// It would print to stdout, which is for the ready line.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** Tokens in an answer, with its reasoning. Other servers are given no limit, since it would count against a small context. */
const OUTPUT_TOKENS = 8192;

export type Part = TextStreamPart<ToolSet>;
export type Send = (route: string, body: string, headers: Headers) => Promise<Response>;

/** `whole` reads a response that is one JSON value. */
export function partsOf(line: Line, step: Step, send: Send, whole: boolean): AsyncIterable<Part> {
  const { provider, url } = line.endpoint;
  const route = provider === 'anthropic' ? '/messages' : '/chat/completions';
  const fetch: typeof globalThis.fetch = (_url, init) => send(route, init?.body as string, new Headers(init?.headers));
  const quirks = line.quirks.get(step.model) ?? [];
  const model =
    provider === 'anthropic'
      ? createAnthropic({ baseURL: url, apiKey: '', fetch })(step.model)
      : createOpenAICompatible({
          name: 'provider',
          baseURL: url,
          fetch,
          includeUsage: !quirks.includes('stream_options'),
          transformRequestBody: ({ max_tokens, ...body }) => ({
            ...body,
            // OpenAI's reasoning models refuse max_tokens, and all of its models take this.
            ...(provider === 'openai' &&
              !quirks.includes('max_completion_tokens') && { max_completion_tokens: max_tokens as number }),
            ...(body.tools !== undefined && quirks.includes('reasoning_effort') && { reasoning_effort: 'none' }),
          }),
        })(step.model);
  const tools = Object.entries(step.tools ?? {}).map(([name, { description, inputSchema }]) => {
    const schema = z.toJSONSchema(inputSchema, { target: 'draft-7', io: 'input' });
    delete schema.$schema;
    return [name, { description, inputSchema: jsonSchema(schema as JSONSchema7) }] as const;
  });
  return streamText({
    model: whole ? wrapLanguageModel({ model, middleware: simulateStreamingMiddleware() }) : model,
    system: step.system,
    messages: step.messages,
    ...(tools.length > 0 && { tools: Object.fromEntries(tools) }),
    maxOutputTokens: quirks.includes('max_completion_tokens') ? OUTPUT_TOKENS / 2 : OUTPUT_TOKENS,
    maxRetries: 0,
    // Errors come as parts. By default it also prints them, with the prompt.
    onError: () => undefined,
  }).fullStream;
}
