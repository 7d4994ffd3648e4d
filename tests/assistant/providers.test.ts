// One model step against each provider's wire format, with no relay around it.
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { Catalogue } from '../../services/relay/src/assistant/providers/catalogue.ts';
import { endpointOf } from '../../services/relay/src/assistant/providers/endpoint.ts';
import { ContextTooLong, NoTools } from '../../services/relay/src/assistant/providers/failures.ts';
import { Line } from '../../services/relay/src/assistant/providers/line.ts';
import { messagesOf } from '../../services/relay/src/assistant/providers/messages-of.ts';
import { retrying } from '../../services/relay/src/assistant/providers/retrying.ts';
import { waitFor } from '../support/machine.ts';
import { mockModels } from '../support/models.ts';

const QUESTION = { role: 'user', content: 'why?' };
const TOOLS = { run: { description: 'Run a command.', inputSchema: z.object({ command: z.string() }) } };
const refusing = (message, status = 400) => ({ status, body: { error: { message } } });

async function setUp(provider, changes = () => ({})) {
  const models = await mockModels({ provider });
  onTestFinished(models.close);
  const { url, model, key } = models;
  const line = new Line(endpointOf({ provider, url, model, key, ...changes(models) }, {}), fetch);
  const used = [];
  const terms = { patience: 60_000, used: async (tokens) => void used.push(tokens) };
  const stream = (more) =>
    retrying(
      line,
      { model, system: 'Be brief.', messages: [QUESTION], signal: new AbortController().signal, ...more },
      terms,
    );

  async function ask(replies, more) {
    models.reset();
    models.answer(...replies);
    const [events, outcome] = [[], {}];
    try {
      for await (const event of stream(more)) events.push(event);
    } catch (error) {
      Object.assign(outcome, { error, problem: error.message });
    }
    const all = (type) => events.filter((event) => event.type === type);
    const texts = (type) => all(type).map(({ text }) => text);
    const [finish] = all('finish');
    return {
      ...outcome,
      all,
      finish,
      text: texts('text').join(''),
      notices: texts('notice'),
      tries: models.requests.length,
    };
  }
  return { models, line, used, terms, stream, ask };
}

describe.each(['anthropic', 'openai', 'ollama', 'openai-compatible'])('%s', (provider) => {
  test('shows the request before it leaves, streams the text, and counts the tokens', async () => {
    const { models, stream, used } = await setUp(provider);
    const held = models.hold();
    const events = stream();
    const { value: sent } = await events.next();
    expect(models.requests).toEqual([]);
    const first = events.next();
    const reply = await held.asked();
    expect(reply.request.raw).toBe(sent.body);
    expect(messagesOf(sent.body)).toEqual([
      { role: 'system', text: 'Be brief.' },
      { role: 'user', text: 'why?' },
    ]);
    const limits = Object.keys(reply.request.body).filter((name) => name.startsWith('max_'));
    expect(limits).toEqual({ anthropic: ['max_tokens'], openai: ['max_completion_tokens'] }[provider] ?? []);
    reply.reasoning('Let me see.');
    reply.text('Because 日本');
    expect((await first).value).toEqual({ type: 'text', text: 'Because 日本' });
    reply.end();
    expect((await events.next()).value).toMatchObject({ type: 'finish', reason: 'stop', tokens: models.usage });
    expect([(await events.next()).done, used]).toEqual([true, [models.usage]]);
  });

  test('gives tool calls, and takes their results', async () => {
    const { models, ask } = await setUp(provider);
    const tools = [
      { name: 'run', input: { command: 'ls' } },
      { name: 'run', input: '{"command": oops' },
      { name: 'unknown', input: {} },
    ];
    const { all, finish } = await ask([{ reasoning: 'Look first.', text: 'Looking.', tools }], { tools: TOOLS });
    expect(all('tool').map(({ name, input }) => ({ name, input }))).toEqual(tools.with(1, { name: 'run', input: {} }));
    expect([finish.reason, models.requests[0].tools]).toEqual(['tools', ['run']]);
    const output = { type: 'text', value: 'a.txt' };
    const content = all('tool').map(({ id, name }) => ({
      type: 'tool-result',
      toolCallId: id,
      toolName: name,
      output,
    }));
    const messages = [QUESTION, finish.message, { role: 'tool', content }];
    expect((await ask(['One file.'], { tools: TOOLS, messages })).text).toBe('One file.');
    const [{ raw }] = models.requests;
    expect(messagesOf(raw).slice(2, 4)).toEqual([
      { role: 'assistant', text: expect.stringMatching(/^Looking\.\n\nrun \{"command":"ls"\}/) },
      { role: 'tool', text: expect.stringMatching(/^a\.txt/) },
    ]);
    expect(raw.includes('"signature"')).toBe(provider === 'anthropic');
    // Half of a command is not the command.
    const cutOff = await ask([{ text: 'Running', tools, end: 'length' }], { tools: TOOLS });
    expect([cutOff.all('tool'), cutOff.notices]).toEqual([[], ["The answer was cut at the model's output limit."]]);
  });

  test('says what each refusal means, and repeats none that would fail again', async () => {
    const { ask, used } = await setUp(provider);
    for (const [reply, words, kind = Error] of [
      [{ error: 'bad_key' }, /refused the API key \(401\)(?!.*(mock-key|8046))/],
      [{ error: 'forbidden' }, /denied access/],
      [{ error: 'no_model' }, provider === 'ollama' ? /ollama pull mock-1$/ : /has no model mock-1/],
      [{ error: 'no_credit' }, /out of credit/],
      [{ error: 'too_long' }, /too long/, ContextTooLong],
      [{ error: 'no_tools' }, /does not support tools/, NoTools],
      [{ error: 'rate_limit', retryAfter: 600 }, /rate limit was reached. Try again in 10 min/],
    ]) {
      const { error, tries } = await ask([reply], { tools: TOOLS });
      expect([error, error.code, error.message, tries]).toEqual([
        expect.any(kind),
        'provider_failed',
        expect.stringMatching(words),
        1,
      ]);
    }
    expect(used).toEqual([]);
  });

  test('tries again twice before any text, and never after', async () => {
    const { ask, used } = await setUp(provider);
    const limited = { error: 'rate_limit', retryAfter: 0 };
    const mended = await ask([{ end: 'error' }, limited, 'At last.']);
    expect([mended.text, mended.all('sent').length]).toEqual(['At last.', 1]);
    expect(mended.notices[1]).toMatch(/rate limit was reached. Trying again \(2 of 2\)/);
    expect(await ask([limited, limited, limited, 'Too late.'])).toMatchObject({
      problem: expect.stringContaining('rate limit'),
      tries: 3,
    });
    for (const [end, words] of [
      ['cut', /was cut before/],
      ['short', /was cut before/],
      ['error', /overloaded|reported an error/],
    ]) {
      const { text, problem, tries } = await ask([{ text: 'Half an', end }, 'Again.']);
      expect([text, problem, tries]).toEqual(['Half an', expect.stringMatching(words), 1]);
      expect(used.at(-1)).toEqual({ input: null, output: null });
    }
  });
});

test('a stall ends the request, however many pings come', async () => {
  const { models, terms, stream } = await setUp('anthropic');
  const [held, events] = [models.hold(), stream()];
  await events.next();
  const first = events.next();
  const reply = await held.asked();
  reply.text('Half');
  await first;
  terms.patience = 200;
  const pinging = setInterval(reply.ping, 20);
  await expect(events.next().finally(() => clearInterval(pinging))).rejects.toThrow(
    'The answer stalled: Anthropic sent nothing more',
  );
  await waitFor('the request to be closed', () => reply.request.closed);
  expect(models.requests).toHaveLength(1);
});

test('a model that may be loading is waited for longer, with a word', async () => {
  const { models, terms, ask } = await setUp('ollama');
  expect((await ask(['<think> Hm. </think> Ready.'])).text).toBe('Ready.');
  models.otherwise = () => new Promise(() => {});
  terms.patience = 30;
  expect(await ask([])).toMatchObject({
    notices: ['Still waiting for Ollama, which may be loading the model.'],
    problem: expect.stringContaining('The request timed out: Ollama sent no answer'),
  });
});

test('stopping closes the request', async () => {
  const { models, stream } = await setUp('openai');
  const [held, ending] = [models.hold(), new AbortController()];
  const events = stream({ signal: ending.signal });
  await events.next();
  const next = events.next();
  const { request } = await held.asked();
  ending.abort(new Error('Stopped.'));
  await expect(next).rejects.toThrow('Stopped.');
  await waitFor('the request to be closed', () => request.closed);
});

test('a success that is not a stream of an answer', async () => {
  const { ask } = await setUp('openai');
  const ok = (body) => ({ status: 200, body });
  const whole = {
    choices: [{ message: { content: 'Whole.' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 7, completion_tokens: 2 },
  };
  expect(await ask([ok(whole)])).toMatchObject({ text: 'Whole.', finish: { tokens: { input: 7, output: 2 } } });
  for (const [reply, words] of [
    [ok('<!doctype html><title>Sign in</title>'), 'answered with a web page'],
    [ok({ hello: 'world' }), "not in the provider's format"],
    [ok('Ollama is running'), 'answered with plain text'],
    [ok('data: {nonsense\n\n'), "not in the provider's format"],
    [refusing('Insufficient credits', 200), 'out of credit'],
    [{ reasoning: 'On and on.', end: 'length' }, 'reached its output limit before it answered'],
    [{ end: 'refused' }, 'declined to answer'],
    ['', 'gave an empty answer'],
  ])
    expect((await ask([reply])).problem).toContain(words);
  const endless = await ask([{ text: Array(200).fill('x'.repeat(1000)), end: 'stall' }]);
  expect([endless.finish.reason, endless.text.length]).toEqual(['length', 129_000]);
});

test('a field that a server refuses is left out from then on', async () => {
  const { models, ask } = await setUp('openai');
  const { text, all, finish } = await ask(
    [
      refusing('Extra inputs are not permitted: stream_options', 422),
      refusing('max_tokens is too large: 8192.'),
      refusing("Function tools with reasoning_effort are not supported for mock-1. Set reasoning_effort to 'none'."),
      'Now.',
    ],
    { tools: TOOLS },
  );
  expect([text, finish.tokens]).toEqual(['Now.', { input: null, output: null }]);
  expect(all('sent').map(({ body }) => body)).toEqual(models.requests.map(({ raw }) => raw));
  expect(models.requests.at(-1).body.reasoning_effort).toBe('none');
  await ask(['Again.']);
  expect(Object.keys(models.requests[0].body).sort()).toEqual(['messages', 'model', 'stream']);
});

test('a base works with or without /v1, and a redirect takes the key nowhere', async () => {
  for (const [typed, served] of [
    ['', ''],
    ['/api', '/api/v1'],
  ]) {
    const { models, ask } = await setUp('openai', ({ origin }) => ({ url: origin + typed }));
    models.prefix = served;
    expect((await ask(['Found.'])).text).toBe('Found.');
  }
  const [{ models, ask }, other] = [await setUp('anthropic'), await setUp('anthropic')];
  const moved = await ask([{ status: 307, headers: { location: `${other.models.url}/messages` } }]);
  expect([moved.problem, other.models.requests]).toEqual([expect.stringContaining('Redirects are not followed'), []]);
  models.prefix = '/elsewhere';
  expect((await ask([])).problem).toContain("404 Not Found. A relay admin must check the provider's URL");
});

test('with no model named, the first that the server lists for chat is taken', async () => {
  const { models, line, ask } = await setUp('ollama', () => ({ model: undefined }));
  const catalogue = new Catalogue(line);
  models.names = null;
  await expect(catalogue.defaultModel()).rejects.toThrow('No model is set, and Ollama lists none');
  models.names = ['nomic-embed-text', 'qwen', 'gemma', 'qwen:latest'];
  expect([await catalogue.defaultModel(), await catalogue.names()]).toEqual(['qwen', ['qwen', 'gemma']]);
  models.close();
  expect((await ask([])).problem).toMatch(/cannot reach Ollama at 127.* Start it with: ollama serve/);
});
