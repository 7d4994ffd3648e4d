import type { CallToolResult, Tool as Listing, ToolAnnotations } from '@modelcontextprotocol/server';
import { validate, type Input, type MethodName, type Output, type Waiting } from '@ptyline/protocol';
import { z } from 'zod';
import { jsonSchema } from './schema.ts';

/** How tools reach ptyline: the relay's dispatcher, or a client. */
export type Call = <M extends MethodName>(
  method: M,
  input: Input<M>,
  options?: Waiting & { key?: string | undefined },
) => Promise<Output<M>>;

/** One use of a tool. Its calls already carry its progress and its signal. */
export interface Use {
  call: Call;
  say(message: string): void;
  signal: AbortSignal;
}

export interface Tool {
  listing: Listing;
  run(input: unknown, use: Use): Promise<CallToolResult>;
}

interface Definition<I extends z.ZodRawShape, Result> {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  input: I;
  run(input: z.output<z.ZodObject<I>>, use: Use): Promise<Result>;
}

export const READS = { readOnlyHint: true };
export const CHANGES = { readOnlyHint: false, destructiveHint: true };
export const ASKS = { readOnlyHint: false, destructiveHint: false };

/** What to do next, where that is not plain. */
export const hint = z.string().optional();

/** A tool that makes its own MCP result. */
export function plainTool<I extends z.ZodRawShape>(definition: Definition<I, CallToolResult>): Tool {
  const { name, description, annotations } = definition;
  const input = z.strictObject(definition.input);
  return {
    listing: { name, description, annotations, inputSchema: jsonSchema(input, 'input') },
    run: (given, use) => definition.run(validate(input, given), use),
  };
}

/** A tool with a structured result. Only the fields of `output` are passed on. */
export function tool<I extends z.ZodRawShape, O extends z.ZodObject>(
  definition: Definition<I, z.input<O>> & { output: O },
): Tool {
  const plain = plainTool({
    ...definition,
    run: async (input, use) => structured(definition.output.parse(await definition.run(input, use))),
  });
  // Some clients hold an error to the output schema too, so it requires no field.
  const { required: _required, ...outputSchema } = jsonSchema(definition.output, 'output');
  return { ...plain, listing: { ...plain.listing, outputSchema } };
}

/** A tool with a structured result that explains itself, and so spends none of the list on an output schema. */
export function briefTool<I extends z.ZodRawShape>(definition: Definition<I, Record<string, unknown>>): Tool {
  return plainTool({ ...definition, run: async (input, use) => structured(await definition.run(input, use)) });
}

/** Clients show a model either form, so each says everything. In the text, what the terminal showed stays unescaped. */
function structured(value: Record<string, unknown>): CallToolResult {
  const { output, screen, ...rest } = value;
  const shown = [output, screen].filter((text) => typeof text === 'string' && text !== '');
  return { content: [{ type: 'text', text: [JSON.stringify(rest), ...shown].join('\n') }], structuredContent: value };
}

/** Gives the milliseconds that are left of `timeoutMs`, for a tool that waits in several steps. */
export function countdown(timeoutMs: number): () => number {
  const end = performance.now() + timeoutMs;
  return () => Math.max(0, Math.round(end - performance.now()));
}
