import type { IncomingMessage } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { LIMITS, METHODS, PtylineError, type Method } from '@ptyline/protocol';
import { Hono, type Context as HttpContext } from 'hono';
import { z } from 'zod';
import type { Relay } from '../relay.ts';
import { arrivalOf } from './arrival.ts';

/** Bytes of one body after which its connection is dropped with no answer. */
const MOST_DRAINED = 32 * LIMITS.clientMessage;

/** A route for every method that has one, under `/api/v1`. */
export function restRoutes(relay: Relay): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  // Fixed paths come first, so that a parameter does not swallow them.
  const routed = Object.entries<Method>(METHODS).sort(
    ([, a], [, b]) => Number(a.rest?.[1].includes(':') ?? 0) - Number(b.rest?.[1].includes(':') ?? 0),
  );
  for (const [name, method] of routed) {
    if (!method.rest) continue;
    app.on(method.rest[0], method.rest[1], async (http) => {
      const input = await inputOf(http, method);
      const output = await relay.dispatcher.call(
        { method: name, input, key: http.req.header('idempotency-key'), age: 0 },
        await arrivalOf(relay, http),
      );
      return http.json(output, 200, { 'cache-control': 'no-store' });
    });
  }
  return app;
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

async function inputOf(http: HttpContext<{ Bindings: HttpBindings }>, { input }: Method): Promise<object> {
  const text = http.req.method === 'GET' ? '' : await readBody(http.env.incoming);
  let body: unknown;
  try {
    body = JSON.parse(text || '{}');
  } catch {
    throw new PtylineError('invalid_input', "The request's body is not JSON.");
  }
  if (typeof body !== 'object' || Array.isArray(body))
    throw new PtylineError('invalid_input', "The request's body is not a JSON object.");
  const query = Object.entries(http.req.method === 'GET' ? http.req.query() : {}).map(
    ([field, value]): [string, unknown] => [
      field,
      isNumber(input.shape[field] as z.ZodType | undefined) ? Number(value) : value,
    ],
  );
  return { ...body, ...Object.fromEntries(query), ...http.req.param() };
}

function isNumber(schema: z.core.$ZodType | undefined): boolean {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault
    ? isNumber(schema.unwrap())
    : schema instanceof z.ZodNumber;
}
