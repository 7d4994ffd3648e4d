import { METHODS, PtylineError, type Method, type MethodName } from '@ptyline/protocol';
import { z } from 'zod';
import { jsonSchema } from '../schema.ts';
import { CHANGES, READS, tool } from '../tool.ts';

const TABLE = new Map(Object.entries<Method>(METHODS));

/** The methods that an agent can reach with one request. */
export const AGENT_METHODS = [...TABLE].filter(([, { agents, rest }]) => agents && rest);

/** As in `session.rename(session, name)`, with `?` after what may be left out. */
export function signature(name: string, { input }: Method): string {
  const { properties = {}, required = [] } = jsonSchema(input, 'input');
  const fields = Object.keys(properties).map((field) => (required.includes(field) ? field : `${field}?`));
  return `${name}(${fields.join(', ')})`;
}

export const methodTools = [
  tool({
    name: 'list_methods',
    description: 'List the methods that call reaches, or give the input schema of one.',
    annotations: READS,
    input: { method: z.string().optional() },
    output: z.object({ methods: z.array(z.string()), input: z.unknown().optional() }),
    run({ method: wanted }) {
      const found = AGENT_METHODS.filter(([name]) => wanted === undefined || name === wanted);
      const [[, first] = []] = found;
      if (!first) throw new PtylineError('unknown_method', `There is no method "${wanted}" for agents.`);
      return Promise.resolve({
        methods: found.map(([name, method]) => `${signature(name, method)}: ${method.description}`),
        input: wanted && jsonSchema(first.input, 'input'),
      });
    },
  }),
  tool({
    name: 'call',
    description:
      'Call any method from list_methods, for what no other tool does: the mouse, signals, history, giving up control, copying files.',
    annotations: CHANGES,
    input: {
      method: z.string(),
      input: z.record(z.string(), z.unknown()).default({}),
      idempotencyKey: z.string().min(1).max(256).optional().describe('A repeat with this key is done only once'),
    },
    output: z.object({ result: z.unknown() }),
    async run({ method, input, idempotencyKey: key }, { call }) {
      if (TABLE.has(method) && !TABLE.get(method)?.rest)
        throw new PtylineError('invalid_input', `${method} can be called only on a socket.`);
      return { result: await call(method as MethodName, input, { key }) };
    },
  }),
];
