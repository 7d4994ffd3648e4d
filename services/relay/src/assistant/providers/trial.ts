import type { Output } from '@ptyline/protocol';
import { z } from 'zod';
import type { Endpoint } from './endpoint.ts';
import { NoTools, ProviderFailure } from './failures.ts';
import type { Models } from './models.ts';

const QUESTION = {
  system: 'This is a connection test.',
  messages: [{ role: 'user' as const, content: 'Reply with the word OK.' }],
};
const TOOLS = { wait: { description: 'Does nothing. Do not call it.', inputSchema: z.object({}) } };

/** Asks one short question, the way that a real one is asked. */
export async function tryEndpoint(
  models: Models,
  endpoint: Endpoint,
  caller: { userId: string; signal: AbortSignal },
): Promise<Output<'assistant.test'>> {
  const { line, catalogue } = models.open(endpoint);
  const started = performance.now();
  const listed = catalogue.names();

  async function answers(model: string, withTools: boolean): Promise<boolean> {
    const step = { ...QUESTION, ...caller, workspaceId: null, model, tools: withTools ? TOOLS : undefined };
    try {
      for await (const event of models.streamOn(line, step)) if (event.type === 'finish') break;
      return withTools;
    } catch (error) {
      if (error instanceof NoTools) return answers(model, false);
      throw error;
    }
  }

  const outcome = await catalogue
    .defaultModel()
    .then((model) => answers(model, true))
    .then(
      (tools) => ({ problem: null, tools }),
      (error: unknown) => {
        if (error instanceof ProviderFailure) return { problem: error.message, tools: null };
        throw error;
      },
    );
  const milliseconds = Math.round(performance.now() - started);
  const { provider, url } = endpoint;
  return { provider, url, model: catalogue.known, ...outcome, milliseconds, models: await listed };
}
