import { z } from 'zod';
import type { Events } from './events.ts';
import * as r from './review-schemas.ts';
import * as s from './schemas.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The events that do not belong to one socket. */
export const EVENTS = {
  'session.changed': s.session,
  'approval.changed': s.approval,
  'list.changed': z.object({ lists: z.array(z.string()) }),
} satisfies Partial<Record<keyof Events, z.ZodType>>;

/** The outputs that have a name in the OpenAPI document and in the exported types. */
export const NAMED_SCHEMAS: Record<string, z.ZodType> = {
  Actor: s.actor,
  Agent: s.agent,
  Approval: s.approval,
  AuditRow: s.auditRow,
  Command: s.command,
  Hit: r.hit,
  Host: s.host,
  ListedCommand: s.listedCommand,
  Recording: r.recording,
  Rule: s.rule,
  Run: s.run,
  RunOutput: s.runOutput,
  Session: s.session,
  TimelineItem: r.timelineItem,
  Token: s.token,
  User: s.user,
  Workspace: s.workspace,
};

/** JSON Schema 2020-12. With `refs`, a named schema is a reference: that prefix, and its name. */
export function toJsonSchema(schema: z.ZodType, io: 'input' | 'output', refs?: string): JsonSchema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    io,
    override({ zodSchema, jsonSchema }) {
      // A later version may add fields.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.format === 'date-time') delete jsonSchema.pattern;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      const name = nameOf(zodSchema);
      if (refs === undefined || name === undefined || (zodSchema as unknown) === schema) return;
      for (const keyword of Object.keys(jsonSchema)) delete jsonSchema[keyword];
      jsonSchema.$ref = refs + name;
    },
  });
  return converted;
}

/** An output, as a reference if the whole of it has a name. */
export function outputSchema(schema: z.ZodType, refs: string): JsonSchema {
  const name = nameOf(schema);
  return name === undefined ? toJsonSchema(schema, 'output', refs) : { $ref: refs + name };
}

function nameOf(schema: unknown): string | undefined {
  return Object.keys(NAMED_SCHEMAS).find((name) => NAMED_SCHEMAS[name] === schema);
}
