import { describe, expect, test } from 'vitest';
import { endpointOf, type Choice } from './endpoint.ts';
import { ContextTooLong, NoTools, Passing, ProviderFailure, refusalOf } from './failures.ts';
import { readEndpoint } from './settings.ts';
import { WithoutThinking } from './thinking.ts';

const KEY = 'made-up-0123456789abcdef';
const NAMES = { url: 'The URL', key: 'The API key' };
const choose = (choice: Partial<Choice>, before?: ReturnType<typeof endpointOf>): ReturnType<typeof endpointOf> =>
  endpointOf({ provider: 'openai-compatible', url: 'https://llm.example/v1', ...choice }, NAMES, before);

describe('settings', () => {
  test.each([
    ['openai', ' https://llm.example ', 'https://llm.example/v1'],
    ['openai', 'https://llm.example/v1//', 'https://llm.example/v1'],
    ['openai', 'HTTPS://LLM.example/api/v1/chat/completions', 'https://llm.example/api/v1'],
    ['openai', 'llm.example/v1beta/openai/', 'https://llm.example/v1beta/openai'],
    ['openai', 'https://llm.example/d/chat/completions?api-version=1', 'https://llm.example/d?api-version=1'],
    ['openai', 'gpu:8000', 'http://gpu:8000/v1'],
    ['anthropic', 'https://llm.example/v1/messages', 'https://llm.example/v1'],
    ['ollama', 'http://gpu:11434/api/chat', 'http://gpu:11434/v1'],
    ['ollama', 'localhost', 'http://localhost:11434/v1'],
  ] as const)('%s reads the URL %s', (provider, url, base) => expect(choose({ provider, url }).url).toBe(base));

  test.each([
    'ftp://llm.example',
    'http:/llm.example',
    'two words',
    KEY,
    `https://me:${KEY}@llm.example`,
    `https://llm.example?key=${KEY}`,
  ])('the URL %s is refused, and not quoted', (url) =>
    expect(() => choose({ url })).toThrow(/^The URL must (?!.*made-up)/),
  );

  test('a key is read as it is pasted', () => {
    for (const key of [` ${KEY}\r\n`, `"${KEY}"`, `Bearer ${KEY}`, `${KEY}\u200b`])
      expect(choose({ key }).key).toBe(KEY);
    expect(() => choose({ key: 'made-up\n0123' })).toThrow('a line break');
    expect(() => choose({ key: KEY, model: KEY })).toThrow('where people would see it');
  });

  test('a stored key stays with its URL and provider', () => {
    const before = choose({ key: KEY });
    expect(choose({ url: 'https://llm.example/', model: 'other' }, before).key).toBe(KEY);
    expect(choose({ key: null }, before).key).toBeNull();
    expect(choose({ provider: 'ollama' }, before).key).toBeNull();
    for (const url of ['https://other.example/v1', 'http://llm.example/v1', 'https://llm.example/other'])
      expect(() => choose({ url }, before)).toThrow('Type a key again');
  });

  test("the environment names a provider or none, and no other program's key is taken", () => {
    expect(readEndpoint({ OPENAI_API_KEY: KEY, PTYLINE_AI_PROVIDER: '', PTYLINE_AI_RATE: '5' })).toBeUndefined();
    expect(readEndpoint({ PTYLINE_AI_PROVIDER: ' Ollama' })).toMatchObject({ model: null, context: 4096, key: null });
  });

  test.each([
    [{ PTYLINE_AI_PROVIDER: 'claude' }, 'PTYLINE_AI_PROVIDER must be one of: anthropic,'],
    [{ PTYLINE_AI_KEY: KEY }, 'PTYLINE_AI_PROVIDER is needed with PTYLINE_AI_KEY'],
    [{ PTYLINE_AI_PROVIDER: 'openai', OPENAI_API_KEY: KEY }, 'PTYLINE_AI_KEY is needed for OpenAI'],
    [{ PTYLINE_AI_PROVIDER: 'openai-compatible' }, 'PTYLINE_AI_URL is needed'],
    [{ PTYLINE_AI_PROVIDER: 'ollama', PTYLINE_AI_CONTEXT: 'big' }, 'PTYLINE_AI_CONTEXT must be'],
    [{ PTYLINE_AI_API_KEY: KEY }, 'PTYLINE_AI_API_KEY is not a setting'],
  ])('%j is refused', (env, message) => expect(() => readEndpoint(env)).toThrow(message));
});

describe('refusals', () => {
  const asked = { endpoint: choose({ key: KEY }), model: 'm', withTools: true };
  const nested = (message: string, more = {}): object => ({ error: { message, ...more } });

  test.each([
    ['vLLM', 400, { object: 'error', message: "This model's maximum context length is 4096 tokens." }, ContextTooLong],
    ['vLLM', 400, nested('"auto" tool choice requires --enable-auto-tool-choice'), NoTools],
    ['llama.cpp', 400, nested('try increasing it', { type: 'exceed_context_size_error' }), ContextTooLong],
    ['llama.cpp', 500, nested('tools param requires --jinja flag'), NoTools],
    ['llama.cpp', 503, nested('Loading model'), Passing],
    ['OpenRouter', 404, nested('No endpoints found that support tool use.'), NoTools],
    ['OpenRouter', undefined, nested('Provider returned error', { code: 502 }), Passing],
    ['OpenRouter', 402, nested('This request requires more credits'), ProviderFailure],
    ['Ollama', 400, { error: 'gemma does not support tools' }, NoTools],
    ['OpenAI', 429, nested('Request too large for m on tokens per min (TPM)'), ContextTooLong],
    ['OpenAI', 429, nested('No.', { code: 'project_spend_limit_exceeded' }), ProviderFailure],
    [
      'Anthropic',
      429,
      nested('You have reached your API usage limits: ', { type: 'rate_limit_error' }),
      ProviderFailure,
    ],
    ['nginx', 413, '<html>Request Entity Too Large</html>', ContextTooLong],
    ['nginx', 502, '<html>Bad Gateway</html>', Passing],
  ])('%s with %s', (_server, status, body, kind) => expect(refusalOf(asked, { status, body }).constructor).toBe(kind));

  test("a provider's words are one short printable line, without the key", () => {
    const body = nested(`Bad\x1b[2J\r\nkey=${KEY}, or made-up-…, or ****cdef ${'and on '.repeat(200)}`);
    const { message } = refusalOf(asked, { status: 401, body });
    expect(message).toContain('It said: Bad [2J key=[key], or [key], or [key] and on');
    expect(message.length).toBeLessThan(420);
  });
});

test.each([
  ['\n<think>a < b</think>\n\nUse <think> so.', 'Use <think> so.'],
  ['<thing> is a tag', '<thing> is a tag'],
  ['<thi', '<thi'],
  ['<think>and never ends', ''],
])('thinking is dropped from %j, wherever it is split', (text, answer) => {
  for (let size = 1; size <= text.length; size++) {
    const filter = new WithoutThinking();
    const pieces = text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [];
    expect(pieces.map((piece) => filter.add(piece)).join('') + filter.end()).toBe(answer);
  }
});
