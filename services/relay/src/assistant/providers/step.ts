/** One step of a model: what goes in, and what comes out. */
import type { ProviderName } from '@ptyline/protocol';
import type { AssistantModelMessage, ModelMessage } from 'ai';
import type { z } from 'zod';

export type { ModelMessage };

export interface ToolOffer {
  description: string;
  inputSchema: z.ZodType;
}

export interface Step {
  model: string;
  system: string;
  messages: ModelMessage[];
  tools?: Record<string, ToolOffer> | undefined;
  signal: AbortSignal;
}

/** Null where the provider did not say. */
export interface Tokens {
  input: number | null;
  output: number | null;
}

export type StepEvent =
  /** The request leaves once the next event is asked for. A retry of the same body is not told again. */
  | { type: 'sent'; provider: ProviderName; model: string; body: string }
  | { type: 'text'; text: string }
  /** Nothing has checked its name or its input. Calls come last, and only from a stream that ended properly. */
  | { type: 'tool'; id: string; name: string; input: unknown }
  | { type: 'notice'; text: string }
  | {
      type: 'finish';
      /** `length` and `refused` come after a notice that says so. */
      reason: 'stop' | 'tools' | 'length' | 'refused';
      tokens: Tokens;
      /** To send back before the tools' results. It has the signed reasoning that some providers ask for. */
      message: AssistantModelMessage;
    };
