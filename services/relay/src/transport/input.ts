import type { IncomingMessage } from 'node:http';
import { LIMITS, PtylineError, type JsonSchema } from '@ptyline/protocol';
import type { Http } from './arrival.ts';

/** Bytes of one body after which its connection is dropped with no answer. */
const MOST_DRAINED = 32 * LIMITS.clientMessage;

const BOOLEANS = new Map([
  ['', true],
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

export async function bodyOf(http: Http): Promise<object> {
  const body = parseJson((await readBody(http.env.incoming)).trim() || '{}', "The request's body");
  if (typeof body !== 'object' || Array.isArray(body))
    throw new PtylineError('invalid_input', "The request's body is not a JSON object.");
  return body ?? {};
}

/** The query, with each field as the type that `input` gives it. What is not of that type is left for validation to name. */
export function queryOf(http: Http, input: JsonSchema): object {
  return Object.fromEntries(
    Object.entries(input.properties ?? {}).flatMap(([field, schema]) => {
      const texts = http.req.queries(field);
      if (!texts?.length) return [];
      const { type, items } = schema as JsonSchema;
      const values = texts.map((text) => typed(field, text, (type === 'array' ? items : schema) as JsonSchema));
      return [[field, type === 'array' || values.length > 1 ? values : values[0]]];
    }),
  );
}

/** Bare, or as a JSON string, which can carry any character. */
export function keyOf(http: Http): string | undefined {
  const header = http.req.header('idempotency-key');
  const key = header?.startsWith('"') ? (parseJson(header, 'The quoted Idempotency-Key') as string) : header;
  if (key === '') throw new PtylineError('invalid_input', 'The Idempotency-Key is empty. Give one, or leave it out.');
  return key;
}

/** How long the request has been under way, if its sender says when it left. */
export function ageOf(http: Http): number {
  const sentAt = Number(http.req.header('ptyline-sent-at') ?? Infinity);
  if (Number.isNaN(sentAt)) throw new PtylineError('invalid_input', 'Ptyline-Sent-At must be in Unix milliseconds.');
  return Math.max(0, Date.now() - sentAt);
}

function typed(field: string, text: string, schema: JsonSchema): unknown {
  const types = (schema.anyOf ?? [schema]).flatMap(({ type }) => type ?? []);
  if (types.includes('boolean') && BOOLEANS.has(text.toLowerCase())) return BOOLEANS.get(text.toLowerCase());
  if ((types.includes('integer') || types.includes('number')) && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  return types.includes('object') ? parseJson(text, `The parameter ${field}`) : text;
}

function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new PtylineError('invalid_input', `${what} is not JSON.`);
  }
}

/** One that is too large is read to its end and dropped: closing on a client that is still sending can lose it the answer. */
async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((size += chunk.length) <= LIMITS.clientMessage) chunks.push(chunk);
    if (size > MOST_DRAINED) break;
  }
  if (size > LIMITS.clientMessage)
    throw new PtylineError('too_large', `A request's body has at most ${LIMITS.clientMessage} bytes.`);
  return Buffer.concat(chunks).toString();
}
