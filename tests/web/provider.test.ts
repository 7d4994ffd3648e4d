// These tests are one story: a provider is set up, used, limited and replaced.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { answerOf } from '@ptyline/protocol';
import { freePort } from '@ptyline/system';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { BASH, waitFor } from '../support/stack.ts';
import { outcome } from '../support/wire.ts';
import { seriousFindings } from './axe.ts';
import { useScene } from './scene.ts';

const scene = useScene({ OPENAI_API_KEY: 'ambient-key', ANTHROPIC_API_KEY: 'ambient-key' }, { pglite: true });
let models, other, sam;

beforeAll(async () => {
  [models, other] = [await mockModels({ provider: 'anthropic' }), await mockModels({ key: '' })];
  sam = await scene.stack.user('sam', 'operator');
});
afterAll(() => [models, other].forEach((each) => each?.close()));

const ask = (client, more) => client.call('turn.ask', { question: 'why?', workspace: 'ops', ...more });
const ended = async (client, asking) => client.call('turn.wait', { turn: (await asking).id });

test('an admin tests and sets a provider, sees what it is used for, and turns it off in a workspace', async () => {
  const tab = await scene.ownerAt('/assistant');
  const { page, dialog } = tab;
  await tab.sees('No provider yet');
  await tab.button('Set up a provider').click();
  await dialog.getByLabel('URL').fill(`${models.origin}/v1/messages`);
  await dialog.getByLabel('API key').fill('a-wrong-key-0123456789');
  await dialog.getByLabel('Default model').fill(models.model);
  await dialog.getByRole('button', { name: 'Test connection' }).click();
  await tab.sees('Anthropic refused the API key');
  await dialog.getByLabel('API key').fill(` ${models.key} `);
  await dialog.getByRole('button', { name: 'Test connection' }).click();
  await tab.sees(/mock-1 answered in/);
  expect(await dialog.locator('datalist option').evaluateAll((all) => all.map(({ value }) => value))).toEqual(
    models.names,
  );
  await tab.confirm('Save');
  await tab.sees('Set, and never shown');

  models.answer('Because.');
  const turn = await ended(sam.client, ask(sam.client, { model: 'mock-2' }));
  expect([answerOf(turn), models.requests.at(-1).model]).toEqual(['Because.', 'mock-2']);
  // The title is a request too.
  await expect.poll(() => page.getByRole('row', { name: /^sam/ }).innerText()).toMatch(/\s2\s+240\s+60$/);
  expect((await sam.client.call('assistant.usage', {})).map(({ user }) => user)).toEqual(['sam']);
  expect(await seriousFindings(page)).toEqual([]);

  const held = models.hold();
  const asking = ask(sam.client);
  const { request } = await held.asked();
  await tab.button('Turn off in ops').click();
  expect((await ended(sam.client, asking)).error.code).toBe('no_assistant');
  await waitFor('the request to be closed', () => request.closed);
  expect(await outcome(ask(sam.client))).toBe('no_assistant');
  expect(await sam.client.call('assistant.status', { workspace: 'private' })).toMatchObject({ enabled: true });
  expect(await scene.stack.ok(['assistant', 'on', 'ops'])).toBe('The assistant is on in ops.\n');
  await tab.button('Turn off in ops').waitFor();
});

test('one user has at most 16 requests at once', async () => {
  const holds = Array.from({ length: 16 }, models.hold);
  const trials = holds.map(() => scene.owner.call('assistant.test', {}));
  const replies = await Promise.all(holds.map((held) => held.asked()));
  expect(await outcome(ask(scene.owner))).toBe('busy');
  for (const reply of replies) {
    reply.text('OK');
    reply.end();
  }
  expect((await Promise.all(trials)).filter(({ problem }) => problem)).toEqual([]);
});

test('the stored key goes to no other URL, and is nowhere in the clear', async () => {
  const { stack, owner } = scene;
  const { key } = models;
  expect((await stack.error(['assistant', 'set', '--url', other.url])).message).toContain('Type a key again');
  expect(await outcome(owner.call('assistant.test', { url: other.url }))).toBe('invalid_input');
  await owner.call('assistant.configure', { provider: 'openai', url: other.url });
  expect(await owner.call('assistant.test', {})).toMatchObject({ problem: null, tools: true });
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);

  const set = [
    'assistant',
    'set',
    'anthropic',
    '--url',
    models.origin,
    '--model',
    'mock-1',
    '--idempotency-key',
    'once',
  ];
  const shown = await stack.json(set, { input: `${key}\n` });
  expect(shown).toEqual({
    source: 'stored',
    provider: 'anthropic',
    url: models.url,
    model: 'mock-1',
    context: 32_768,
    hasKey: true,
  });
  models.answer({ status: 401, body: { error: { message: `Unknown key ${key}` } } });
  const failed = await stack.error(['assistant', 'test']);
  expect(failed).toMatchObject({ code: 'provider_failed', message: expect.stringContaining('Unknown key [key]') });

  const audit = JSON.stringify(await owner.call('audit.list', {}));
  expect([audit.includes('assistant.key'), audit.includes(key), stack.relay.stderr.includes(key)]).toEqual([
    true,
    false,
    false,
  ]);
  await stack.relay.kill('SIGTERM');
  const files = readdirSync(join(stack.home, 'relay'), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const having = (text) => files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(text));
  expect([having(models.url).length > 0, having(key)]).toEqual([true, []]);
});

test("the environment's provider wins, is reached through a proxy, within each user's limits, and its key is in no shell", async () => {
  const { stack, owner } = scene;
  // Nothing listens at this address, and the proxy takes it to the provider.
  const hidden = `127.0.0.1:${await freePort()}`;
  const proxy = createServer().on('connect', ({ url }, socket) => {
    if (url !== hidden) return socket.destroy();
    const onward = connect(new URL(models.origin).port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => onward.destroy())
      .pipe(onward.on('error', () => socket.destroy()))
      .pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  stack.onClose(() => proxy.close());
  const { env } = stack;
  const through = { PTYLINE_AI_URL: hidden, HTTPS_PROXY: `127.0.0.1:${proxy.address().port}` };
  stack.env = { ...env, ...models.env, ...through, PTYLINE_AI_MODEL: 'mock-2', PTYLINE_AI_RATE: '2' };
  await stack.startRelay();
  stack.env = env;

  expect(await stack.ok(['assistant', 'status'])).toMatch(/model: mock-2\n[^]*from: the relay's environment/);
  expect(await outcome(owner.call('assistant.configure', { provider: 'openai', url: other.url }))).toBe('conflict');
  const tab = await scene.ownerAt('/assistant');
  await tab.sees('that wins over this page');
  expect(await tab.button('Change provider').count()).toBe(0);
  await tab.button('Test connection').click();
  await tab.sees(/mock-2 answered in/);
  await owner.call('assistant.test', {});
  await expect(ask(owner)).rejects.toThrow(/You have made 2 requests to the model within a minute. Try again in/);
  expect((await ended(sam.client, ask(sam.client))).status).toBe('done');

  await stack.online();
  await stack.ok(['start', '-s', 'shell', '--', ...BASH], { env: models.env });
  await owner.call('session.write', { session: 'shell', data: 'echo "found $(env | grep -c PTYLINE_AI)"\r' });
  await stack.shows('shell', 'found 0');
});
