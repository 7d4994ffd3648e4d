// A scripted model provider on loopback. The bench uses it too, so it does not import vitest.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { waitFor } from './machine.ts';
import { completionsStream, messagesStream, modelList, readRequest, refusal } from './model-formats.ts';

/**
 * Each question takes the oldest reply that `answer` or `hold` has queued, or else `otherwise`. A reply is:
 *
 * - a string, which is streamed word by word
 * - `{ reasoning, text, tools: [{ name, input }], usage, end }`. `text` may be a list of pieces. `end` is `stop`,
 *   `length`, `refused`, `cut` (the socket is destroyed), `short` (a clean end with no finish), `error` or `stall`.
 * - `{ error, retryAfter }`, where `error` is `bad_key`, `forbidden`, `no_model`, `rate_limit`, `no_credit`, `too_long`,
 *   `overloaded` or `no_tools`
 * - `{ status, headers, body }`
 * - a function that is given the request and gives one of these
 *
 * A request is `{ raw, body, headers, model, system, messages: [{ role, text }], tools: [name], closed }`.
 */
export async function mockModels({ provider = 'openai', model = 'mock-1', key = 'mock-key-7f3a9c1e5b2d8046' } = {}) {
  const queue = [];
  let calls = 0;

  const server = createServer(async (incoming, response) => {
    const raw = await readText(incoming).catch(() => null);
    if (raw === null) return;
    const { headers, method, url } = incoming;
    const given = (provider === 'anthropic' ? headers['x-api-key'] : headers.authorization?.slice(7)) ?? '';
    const route = `${method} ${url.split('?')[0]}`;
    const chat = `POST ${models.prefix}/${provider === 'anthropic' ? 'messages' : 'chat/completions'}`;
    if (route !== chat && !(models.names && route === `GET ${models.prefix}/models`))
      return send(response, { status: 404, body: '404 page not found' });
    if (key && given !== key) return send(response, refusal(provider, 'bad_key', { key: given }));
    if (route !== chat) return send(response, { status: 200, body: modelList(provider, models.names) });

    const body = JSON.parse(raw);
    const request = { raw, body, headers, model: body.model, ...readRequest(body), closed: false };
    response.on('close', () => (request.closed = true));
    const isTitle = /\btitle\b/i.test(request.system.slice(0, 120));
    (isTitle ? models.titles : models.requests).push(request);
    const next = isTitle ? models.title : (queue.shift() ?? models.otherwise);
    play(typeof next === 'function' ? await next(request) : next, request, response);
  });

  function play(given, request, response) {
    const reply = typeof given === 'string' ? { text: given } : given;
    if (reply.error) return send(response, refusal(provider, reply.error, { ...reply, model: request.model, key }));
    if (reply.status) return send(response, reply);
    const format = provider === 'anthropic' ? messagesStream : completionsStream;
    const wire = format(request.body, reply.usage ?? models.usage, provider);
    let called = false;
    const stream = {
      request,
      ping: () => void response.write(wire.ping()),
      text: (text) => void response.write(wire.text(text)),
      reasoning: (text) => void response.write(wire.reasoning(text)),
      /** A string is sent as the input's JSON, as it is. */
      tool(name, input = {}) {
        called = true;
        response.write(wire.tool(++calls, name, typeof input === 'string' ? input : JSON.stringify(input)));
      },
      end(how = called ? 'tools' : 'stop') {
        if (how === 'cut') response.write(wire.ping(), () => response.destroy());
        else if (how !== 'stall') response.end(how === 'short' ? '' : how === 'error' ? wire.error() : wire.end(how));
      },
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(wire.begin() + wire.ping());
    if (reply.held) return reply.held(stream);
    if (reply.reasoning) stream.reasoning(reply.reasoning);
    const { text = [], tools = [] } = reply;
    for (const piece of Array.isArray(text) ? text : (text.match(/\s*\S+|\s+/g) ?? [])) stream.text(piece);
    for (const { name, input } of tools) stream.tool(name, input);
    stream.end(reply.end);
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const models = {
    provider,
    model,
    key,
    origin,
    url: `${origin}/v1`,
    prefix: '/v1',
    /** For `Stack.start`. */
    env: {
      PTYLINE_AI_PROVIDER: provider,
      PTYLINE_AI_URL: `${origin}/v1`,
      PTYLINE_AI_MODEL: model,
      PTYLINE_AI_KEY: key,
    },
    /** Null serves no list. */
    names: [model, 'mock-2'],
    usage: { input: 120, output: 30 },
    /** All but those for a title, whose system text has the word "title" in its first 120 characters. */
    requests: [],
    titles: [],
    title: 'A mock title',
    otherwise: 'No reply was queued.',
    answer: (...replies) => void queue.push(...replies),
    /**
     * Queues a reply that the test sends piece by piece. `await held.asked()` gives `{ request, text(piece),
     * reasoning(piece), tool(name, input), ping(), end(how) }` once the request has come.
     */
    hold() {
      let stream;
      const came = new Promise((resolve) => queue.push({ held: (given) => resolve((stream = given)) }));
      return { asked: () => Promise.race([came, waitFor('the model to be asked', () => stream)]) };
    },
    /** Forgets the queued replies and the requests. */
    reset() {
      for (const list of [queue, models.requests, models.titles]) list.length = 0;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return models;
}

function send(response, { status, headers, body = '' }) {
  const isText = typeof body === 'string';
  response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
  response.end(isText ? body : JSON.stringify(body));
}
