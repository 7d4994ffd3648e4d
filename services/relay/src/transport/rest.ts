import type { HttpBindings } from '@hono/node-server';
import {
  ERROR_STATUS,
  METHODS,
  toJsonSchema,
  toPtylineError,
  type JsonSchema,
  type Method,
  type Progress,
} from '@ptyline/protocol';
import { Hono } from 'hono';
import type { Relay } from '../relay.ts';
import { arrivalOf, type Http } from './arrival.ts';
import { ageOf, bodyOf, keyOf, queryOf } from './input.ts';
import { Reply, serverSentEvent } from './reply.ts';

/** Under `/api/v1`: a route for every method that has one, and one that takes a method's name. */
export function restRoutes(relay: Relay): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.post('/call/:method', async (http) => answer(relay, http, http.req.param('method'), await bodyOf(http)));
  // Fixed paths come first, so that a parameter does not swallow them.
  const routed = Object.entries<Method>(METHODS).sort(
    ([, a], [, b]) => Number(a.rest?.[1].includes(':') ?? 0) - Number(b.rest?.[1].includes(':') ?? 0),
  );
  for (const [name, { rest, input }] of routed) {
    if (!rest) continue;
    const [verb, path] = rest;
    let fields: JsonSchema | undefined;
    app.on(verb, path, async (http) =>
      answer(relay, http, name, {
        ...(verb !== 'GET' && (await bodyOf(http))),
        ...(takesQuery(verb) && queryOf(http, (fields ??= toJsonSchema(input, 'input')))),
        ...http.req.param(),
      }),
    );
  }
  return app;
}

/** Secrets come only by POST and PUT, and so stay out of URLs. */
export function takesQuery(verb: string): boolean {
  return verb === 'GET' || verb === 'DELETE';
}

export async function answer(
  relay: Relay,
  http: Http,
  method: string,
  input: object,
  upload?: AsyncIterable<Uint8Array>,
): Promise<Response> {
  const arrival = { ...(await arrivalOf(relay, http)), upload };
  const request = { method, input, key: keyOf(http), age: ageOf(http) };
  const asEvents = /^\s*text\/event-stream/i.test(http.req.header('accept') ?? '');
  const reply = new Reply(http, asEvents ? 'text/event-stream' : 'application/json', relay.settings.heartbeat);
  const progress = (news: Progress): void => {
    if (asEvents) void reply.write(serverSentEvent('progress', news));
  };
  void relay.dispatcher.call({ ...request, progress, signal: reply.signal }, arrival).then(
    (output) => reply.end(asEvents ? serverSentEvent('result', output) : JSON.stringify(output)),
    (thrown: unknown) => {
      const error = toPtylineError(thrown);
      const body = asEvents ? serverSentEvent('error', { error }) : JSON.stringify({ error });
      reply.end(body, ERROR_STATUS[error.code] ?? 500);
    },
  );
  return reply.response;
}
