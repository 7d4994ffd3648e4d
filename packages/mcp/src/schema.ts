import type { Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';

/** A model reads every byte of a schema in every conversation. These are enforced all the same, and a refusal names them. */
const BOUNDS = ['pattern', 'minLength', 'maxLength', 'minimum', 'maximum', 'minItems', 'maxItems', 'propertyNames'];

export function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): Tool['inputSchema'] {
  const { $schema: _dialect, ...json } = z.toJSONSchema(schema, {
    io,
    override({ jsonSchema: node }) {
      for (const keyword of BOUNDS) delete node[keyword];
      if (node.default === false || (typeof node.default === 'object' && !Object.keys(node.default ?? {}).length))
        delete node.default;
      if (node.additionalProperties === false) delete node.additionalProperties;
    },
  });
  return json as Tool['inputSchema'];
}
