import { METHODS } from '@ptyline/protocol';
import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readEvents } from '../support/events.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { request, rest } from '../support/wire.ts';

const EVENTS = { accept: 'text/event-stream' };

let stack, token, document;
const ajv = addFormats(new Ajv({ strict: false }));

beforeAll(async () => {
  stack = await Stack.onPostgres({ PTYLINE_HEARTBEAT: '3s' });
  ({ token } = await stack.owner.call('token.create', {}));
  document = await (await fetch(`${stack.url}/api/openapi.json`)).json();
  await stack.session('quiet', ['cat']);
});
afterAll(() => stack?.close());

const send = (path, { as = token, headers, ...init } = {}) =>
  fetch(`${stack.url}/api/v1${path}`, { ...init, headers: { authorization: `Bearer ${as}`, ...headers } });
const stream = async (path, options) => readEvents(await send(path, options));
const operations = () => Object.values(document.paths).flatMap(Object.values);
const contentOf = (id) => operations().find(({ operationId }) => operationId === id).responses[200].content;
const textOf = (output) => output.named('output').reduce((whole, { text }) => whole + text, '');

function problems(schema, value) {
  const check = ajv.compile({ ...schema, components: document.components });
  return check(value) ? [] : check.errors;
}

function expectDescribed(id, { events }) {
  for (const { event, data } of events)
    expect(problems(contentOf(id)['text/event-stream']['x-events'][event] ?? { not: {} }, data), event).toEqual([]);
}

describe('the OpenAPI document', () => {
  test('validates as 3.1, and so does each schema in it', async () => {
    const validator = new Validator();
    expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
    expect(validator.version).toBe('3.1');
    const schemas = Object.values(document.components.schemas);
    JSON.stringify(document.paths, (key, value) => (key === 'schema' && schemas.push(value), value));
    expect(schemas.filter((schema) => !ajv.validateSchema(schema))).toEqual([]);
  });

  test('has every route, with all its input and its security', () => {
    for (const [name, { rest: route, input, permission }] of Object.entries(METHODS).filter(([, each]) => each.rest)) {
      const operation = document.paths[`/api/v1${route[1].replace(/:(\w+)/g, '{$1}')}`][route[0].toLowerCase()];
      const fields = [
        ...operation.parameters.flatMap((parameter) => parameter.name ?? []),
        ...Object.keys(operation.requestBody?.content['application/json'].schema.properties ?? {}),
      ];
      expect([operation.operationId, fields.sort(), operation.security]).toEqual([
        name,
        Object.keys(input.shape).sort(),
        permission === 'anyone' ? [] : undefined,
      ]);
    }
  });

  test('describes real answers, and not wrong ones', async () => {
    const session = 'quiet';
    const lists = Object.keys(METHODS).filter(
      (name) => METHODS[name].rest?.[0] === 'GET' && METHODS[name].input.safeParse({}).success,
    );
    for (const [method, input] of [
      ['session.start', { host: 'box', command: ['cat'] }],
      ['session.write', { session, data: 'described\r' }],
      ['session.status', { session }],
      ['session.view', { session }],
      ['session.output', { session }],
      ['lease.release', { session }],
      ['token.create', {}],
      ['user.add', { name: 'described' }],
      ...lists.map((name) => [name, {}]),
    ]) {
      const { schema } = contentOf(method)['application/json'];
      expect(problems(schema, await rest(stack.url, method, input, { token })), method).toEqual([]);
      expect(problems(schema, [{ id: null }]), method).not.toEqual([]);
    }
    expect(problems(contentOf('hello')['application/json'].schema, await (await send('/hello')).json())).toEqual([]);
    expect(problems(document.components.schemas.Error, await (await send('/sessions/none')).json())).toEqual([]);
  });
});

describe('a call', () => {
  test('is reached by name too, and one that belongs to a socket says so', async () => {
    const call = async (name, body) => {
      const response = await send(`/call/${name}`, { method: 'POST', body });
      return [response.status, await response.json()];
    };
    expect(await call('session.status', '\ufeff{"session":"quiet"}\r\n')).toMatchObject([200, { name: 'quiet' }]);
    expect(await call('auth.whoami')).toMatchObject([200, { name: 'owner' }]);
    expect(await call('constructor')).toMatchObject([404, { error: { code: 'unknown_method' } }]);
    expect(await call('events.watch')).toMatchObject([400, { error: { message: expect.stringContaining('socket') } }]);
  });

  test.each([
    ['/audit?limit=', {}, 'Bad limit'],
    ['/audit?limit=0x10', {}, 'Bad limit'],
    ['/audit?limit=1&limit=2', {}, 'Bad limit'],
    ['/audit', { 'idempotency-key': '' }, 'Idempotency-Key is empty'],
    ['/audit', { 'idempotency-key': '"open' }, 'Idempotency-Key is not JSON'],
    ['/audit', { 'ptyline-sent-at': 'noon' }, 'Unix milliseconds'],
    ['/sessions/quiet/stream', { 'last-event-id': '-1' }, 'Last-Event-ID'],
    ['/sessions/quiet/stream?since=99999', {}, 'past the end'],
  ])('to %s with %j is refused, with the cause', async (path, headers, cause) => {
    const response = await send(path, { headers });
    expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining(cause)]);
  });

  test('that fails at once keeps its status, as events too', async () => {
    const failed = await stream('/sessions/none', { headers: EVENTS });
    await failed.ended;
    expect([failed.response.status, failed.events]).toMatchObject([404, [{ data: { error: { code: 'not_found' } } }]]);
  });

  test('that was sent long ago types nothing', async () => {
    const headers = { 'ptyline-sent-at': String(Date.now() - 10_000) };
    const response = await request(stack.url, 'session.write', { session: 'quiet', data: 'stale' }, { token, headers });
    expect([response.status, (await response.json()).error.code]).toEqual([409, 'input_late']);
  });
});

describe('the stream of events', () => {
  test('has what its caller may see, and ends with the reason when the token is revoked', async () => {
    const reader = await stack.user('reader', 'observer');
    const events = await stream('/events', { as: reader.token, headers: { 'accept-encoding': 'gzip' } });
    expect(await events.next('ready')).toMatchObject({ actor: { name: 'reader' } });
    await stack.session('hidden', ['cat'], { workspace: 'private' });
    await stack.session('shown', ['cat']);
    await events.next('session.changed', ({ name }) => name === 'shown');
    await stack.owner.call('token.revoke', { id: reader.tokenId });
    await events.ended;
    expect(events.events.at(-1)).toMatchObject({ event: 'error', data: { error: { code: 'token_revoked' } } });
    expect(JSON.stringify(events.events)).not.toContain('hidden');
    expectDescribed('events.stream', events);
    expect((await send('/events', { as: reader.token })).status).toBe(401);
  });
});

describe("a session's stream", () => {
  test('gives each byte once across a resumption and a restart of the host, in whole characters', async () => {
    const script = String.raw`stty -echo; printf 'a\342'; read x; printf '\202\254b'; read x; seq 200000; exit 7`;
    await stack.session('parts', ['sh', '-c', script]);
    const first = await stream('/sessions/parts/stream');
    await first.next('output');
    await first.close();
    const second = await stream('/sessions/parts/stream?since=0', {
      headers: { 'last-event-id': first.events.at(-1).id },
    });
    await stack.owner.call('session.write', { session: 'parts', data: '\r' });
    await second.next('output');
    await stack.host.kill();
    await stack.startHost();
    await stack.online();
    await stack.owner.call('session.write', { session: 'parts', data: '\r' });
    await second.ended;
    const numbers = Array.from({ length: 200_000 }, (_, index) => `${index + 1}\r\n`).join('');
    expect([textOf(first), textOf(second) === `€b${numbers}`]).toEqual(['a', true]);
    expect(second.events.at(-1)).toMatchObject({ event: 'end', data: { exitCode: 7, signal: null } });
    expectDescribed('session.stream', { events: [...first.events, second.events.at(-1)] });

    const tail = await stream('/sessions/parts/stream?tailLines=1');
    await tail.ended;
    expect([textOf(tail), tail.named('gap')]).toEqual(['200000\r\n', []]);
    const again = await send('/sessions/parts/stream', { headers: { 'last-event-id': tail.events.at(-1).id } });
    expect(again.status).toBe(204);
  });

  test('ends when the session is stopped', async () => {
    await stack.session('stopped', ['cat']);
    const output = await stream('/sessions/stopped/stream');
    await stack.owner.call('session.stop', { session: 'stopped' });
    expect(await output.next('end')).toEqual({ exitCode: null, signal: expect.stringMatching(/^SIG/) });
  });

  test.each([
    ['removed', 'forbidden', (user) => ['workspace.remove', { workspace: 'ops', user: user.name }]],
    ['moved', 'forbidden', (user) => ['session.move', { session: user.name, workspace: 'private' }]],
    ['revoked', 'token_revoked', (user) => ['token.revoke', { id: user.tokenId }]],
  ])('is cut with no output to wait for: %s', async (name, code, change) => {
    const user = await stack.user(name, 'observer');
    await stack.session(name, ['cat']);
    const output = await stream(`/sessions/${name}/stream`, { as: user.token });
    await stack.owner.call(...change(user));
    await output.ended;
    expect(output.events).toMatchObject([{ event: 'ready' }, { event: 'error', data: { error: { code } } }]);
    expect((await send(`/sessions/${name}/stream`, { as: user.token })).ok).toBe(false);
  });
});

describe.concurrent('past a heartbeat', () => {
  test('a call sends progress or white space, and then its answer or a late failure', async () => {
    const reader = await stack.user('late', 'observer');
    await stack.session('slow', ['cat']);
    const path = '/sessions/slow/output?waitMs=20000';
    const [plain, cut, events] = await Promise.all([
      send(path),
      send(path, { as: reader.token }),
      stream(path, { headers: EVENTS }),
    ]);
    await events.next('progress');
    await stack.owner.call('token.revoke', { id: reader.tokenId });
    await stack.owner.call('session.write', { session: 'slow', data: 'x' });
    await events.ended;
    expect([plain.status, plain.headers.get('x-accel-buffering')]).toEqual([200, 'no']);
    expect(await plain.text()).toMatch(/^\n+\{"data":"eA=="/);
    expect([cut.status, await cut.json()]).toMatchObject([200, { error: { code: 'token_revoked' } }]);
    expect(events.events.at(-1)).toMatchObject({ event: 'result', data: { data: 'eA==' } });
    expectDescribed('session.output', events);
  });

  test('a stream has heartbeats, and ends when its token expires', async () => {
    const events = await stream('/events', { as: (await stack.owner.call('token.create', { ttlMs: 5000 })).token });
    const lasting = await stream('/events');
    await events.ended;
    expect(events.events.at(-1).data.error.code).toBe('token_expired');
    await waitFor('a heartbeat', () => lasting.comments > 0);
    await lasting.close();
  });
});
