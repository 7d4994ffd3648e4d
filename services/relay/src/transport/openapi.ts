import {
  ERROR_STATUS,
  EVENTS,
  METHODS,
  NAMED_SCHEMAS,
  outputSchema,
  toJsonSchema,
  type JsonSchema,
  type Method,
} from '@ptyline/protocol';
import { VERSION } from '@ptyline/system';
import { z } from 'zod';
import { DOWNLOADS, UPLOAD_INPUT } from './files.ts';
import { takesQuery } from './rest.ts';
import { OUTPUT_STREAM_INPUT } from './streams.ts';

const SCHEMAS = '#/components/schemas/';
const ERROR = { $ref: `${SCHEMAS}Error` };
const FAILURES = { '4XX': { $ref: '#/components/responses/Error' }, '5XX': { $ref: '#/components/responses/Error' } };
const CHANGE_HEADERS = ['IdempotencyKey', 'SentAt'].map((name) => ({ $ref: `#/components/parameters/${name}` }));

const offset = z.int().nonnegative();
const welcome = z.object({
  protocol: z.int(),
  version: z.string(),
  actor: NAMED_SCHEMAS.Actor as z.ZodType,
  relayId: z.string(),
});
const progress = z.object({ message: z.string(), runId: z.string(), status: z.string(), elapsedMs: z.int() }).partial();
const failure = z.object({
  error: z.object({
    code: z.enum(Object.keys(ERROR_STATUS)),
    message: z.string().describe('The cause, and what to do next.'),
    handle: z.string().optional().describe("With `awaiting_approval` and `denied`: the approval's id."),
  }),
});
const OUTPUT_EVENTS = {
  ready: z.object({ session: z.string() }),
  output: z.object({ offset, next: offset, text: z.string(), base64: z.string() }),
  gap: z.object({ offset, next: offset }),
  end: z.object({ exitCode: z.int().nullable(), signal: z.string().nullable() }),
};

const INTRODUCTION = `Every operation is a method that a WebSocket at \`/api/v1/socket\` serves too.

A call that outlasts one heartbeat (15 s by default) is sent status 200, and then white space until its answer. So a late
failure is an \`Error\` under status 200. With \`Accept: text/event-stream\`, a call answers with \`progress\` events, and
then one \`result\` or \`error\`. In an event stream, \`x-events\` gives the JSON in each event's \`data\`.`;

/** The OpenAPI 3.1 document of the relay at `url`. */
export function describeApi(url: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, method] of Object.entries<Method>(METHODS))
    if (method.rest) (paths[template(method.rest[1])] ??= {})[method.rest[0].toLowerCase()] = operation(name, method);
  return {
    openapi: '3.1.0',
    info: {
      title: 'ptyline',
      version: VERSION,
      description: INTRODUCTION,
      license: { name: 'MIT', identifier: 'MIT' },
    },
    servers: [{ url }],
    security: [{ token: [] }],
    paths: { ...paths, ...otherPaths(), ...filePaths() },
    components: {
      securitySchemes: {
        token: {
          type: 'http',
          scheme: 'bearer',
          bearerFormat: 'JWT',
          description: 'From `ptyline token create` or `ptyline agent create`.',
        },
      },
      parameters: {
        IdempotencyKey: header('Idempotency-Key', 'Repeating a call with its key changes nothing more.', 'string'),
        SentAt: header(
          'Ptyline-Sent-At',
          "When it was first sent, in Unix milliseconds on the relay's clock. Input that is held up is then refused.",
          'integer',
        ),
      },
      responses: { Error: { description: statusesOfCodes(), content: { ...json(ERROR), ...events({}) } } },
      schemas: mapValues({ ...NAMED_SCHEMAS, Progress: progress, Error: failure }, (schema) =>
        toJsonSchema(schema, 'output', SCHEMAS),
      ),
    },
  };
}

function operation(name: string, method: Method): object {
  const { description, permission, agents, changes, rest: [verb, path] = ['POST', ''] } = method;
  const input = toJsonSchema(method.input, 'input');
  const inPath = (field: string): boolean => path.split('/').includes(`:${field}`);
  const properties = Object.fromEntries(Object.entries(input.properties ?? {}).filter(([field]) => !inPath(field)));
  const required = (input.required ?? []).filter((field) => !inPath(field));
  return {
    operationId: name,
    tags: name.split('.', 1),
    summary: description,
    description: `Permission: \`${permission}\`.${agents ? ' Agents may call it, as far as their policy goes.' : ''}`,
    ...(permission === 'anyone' && { security: [] }),
    parameters: [...parameters(input, path, takesQuery(verb)), ...(changes ? CHANGE_HEADERS : [])],
    ...(!takesQuery(verb) &&
      Object.keys(properties).length > 0 && {
        requestBody: { required: required.length > 0, content: json({ type: 'object', properties, required }) },
      }),
    responses: answers(outputSchema(method.output, SCHEMAS), 'timeoutMs' in properties || 'waitMs' in properties),
  };
}

function otherPaths(): object {
  const stream = (description: string, named: Record<string, z.ZodType>): object => ({
    200: { description, content: events(mapValues(named, (schema) => outputSchema(schema, SCHEMAS))) },
    ...FAILURES,
  });
  const callable = Object.entries<Method>(METHODS).flatMap(([name, { rest }]) => (rest ? [name] : []));
  const greeting = welcome.extend({ clock: z.int().describe('Unix milliseconds'), expiresAt: z.iso.datetime() });
  return {
    [template('/call/:method')]: {
      post: {
        operationId: 'call',
        summary: "Call a method by its name, which is its operation's id, with all its input in the body.",
        parameters: [
          { name: 'method', in: 'path', required: true, schema: { type: 'string', enum: callable } },
          ...CHANGE_HEADERS,
        ],
        requestBody: { content: json({ type: 'object' }) },
        responses: answers({ description: "The method's output." }, false),
      },
    },
    [template('/hello')]: {
      get: {
        operationId: 'hello',
        summary: "Give the relay's version and clock, the caller, and when their token expires.",
        responses: {
          200: { description: 'The greeting.', content: json(outputSchema(greeting, SCHEMAS)) },
          ...FAILURES,
        },
      },
    },
    [template('/events')]: {
      get: {
        operationId: 'events.stream',
        tags: ['events'],
        summary: 'Stream changes to what the caller can list.',
        responses: stream('Events from `ready` on. None are replayed: list again after each `ready`.', {
          ready: welcome,
          ...EVENTS,
        }),
      },
    },
    [template('/sessions/:session/stream')]: {
      get: {
        operationId: 'session.stream',
        tags: ['session'],
        summary: "Stream a session's raw output until its program ends.",
        parameters: [
          ...parameters(toJsonSchema(OUTPUT_STREAM_INPUT, 'input'), '/:session', true),
          header('Last-Event-ID', 'Resumes after that event, in place of `since` and `tailLines`.', 'string'),
        ],
        responses: {
          ...stream('Each byte once. A `gap` stands for bytes that are no longer kept.', OUTPUT_EVENTS),
          204: { description: 'The stream was resumed after its `end`.' },
        },
      },
    },
  };
}

function filePaths(): object {
  const downloads = Object.entries({ ...DOWNLOADS, '/places/:place/file': 'transfer.download' } as const).map(
    ([path, name]): [string, object] => [
      template(path),
      {
        get: {
          operationId: `${name}.file`,
          tags: name.split('.', 1),
          summary: `Download the file of \`${name}\`. That is audited.`,
          parameters: parameters(toJsonSchema(METHODS[name].input, 'input'), path, true),
          responses: {
            200: {
              description: 'The file, as an attachment. A failure half way resets the connection.',
              content: { '*/*': {} },
            },
            ...FAILURES,
          },
        },
      },
    ],
  );
  const upload = {
    operationId: 'recording.import.file',
    tags: ['recording'],
    summary: 'Store an asciicast of any size as a recording.',
    parameters: [...parameters(toJsonSchema(UPLOAD_INPUT, 'input'), '', true), ...CHANGE_HEADERS],
    requestBody: { required: true, content: { 'application/x-asciicast': {} } },
    responses: answers(outputSchema(METHODS['recording.import'].output, SCHEMAS), true),
  };
  return { ...Object.fromEntries(downloads), [template('/recordings/file')]: { post: upload } };
}

function parameters({ properties = {}, required = [] }: JsonSchema, path: string, query: boolean): object[] {
  return Object.entries(properties).flatMap(([name, schema]): object[] => {
    if (path.split('/').includes(`:${name}`)) return [{ name, in: 'path', required: true, schema }];
    const value = (schema as JsonSchema).type === 'object' ? { content: json(schema) } : { schema };
    return query ? [{ name, in: 'query', required: required.includes(name), ...value }] : [];
  });
}

/** `waits`: it may well outlast a heartbeat. */
function answers(output: JsonSchema, waits: boolean): object {
  const content = {
    ...json(waits ? { anyOf: [output, ERROR] } : output),
    ...events({ progress: { $ref: `${SCHEMAS}Progress` }, result: output }),
  };
  return { 200: { description: waits ? 'The output, or a late failure.' : 'The output.', content }, ...FAILURES };
}

function statusesOfCodes(): string {
  const codes = Object.entries(ERROR_STATUS).map(([code, status]) => `\`${code}\` ${status}`);
  return `A failure. Each code has one status: ${codes.join(', ')}.`;
}

function template(path: string): string {
  return `/api/v1${path.replace(/:(\w+)/g, '{$1}')}`;
}

function header(name: string, description: string, type: string): object {
  return { name, in: 'header', description, schema: { type } };
}

function json(schema: unknown): object {
  return { 'application/json': { schema } };
}

function events(named: Record<string, JsonSchema>): object {
  return { 'text/event-stream': { schema: { type: 'string' }, 'x-events': { ...named, error: ERROR } } };
}

function mapValues<From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}
