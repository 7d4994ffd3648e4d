import { once } from 'node:events';
import { createConnection } from 'node:net';
import { encodeFrame, LIMITS } from '@ptyline/protocol';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { Machine, Stack } from '../support/stack.ts';
import { outcome, rest, Wire } from '../support/wire.ts';

let stack, token, bystander, watched;

const saying = (text) => expect.stringContaining(text);
const input = (fields) => ({ type: 'input', epoch: 1, writer: 1, seq: 1, at: 0, data: Buffer.from('x'), ...fields });

beforeAll(async () => {
  stack = await Stack.start();
  ({ token } = await stack.owner.call('token.create', {}));
  await stack.session('steady', ['cat']);
  bystander = await Wire.as(stack, token);
  watched = await bystander.attach('steady', { take: 'free' });
});
afterAll(() => stack?.close());

afterEach(async () => {
  expect(await bystander.type(watched, '\n')).toBe('written');
  expect(stack.relay.stderr).not.toMatch(/"level":[56]0/);
});

describe('on a socket', () => {
  test.each([
    ['text that is not JSON', '{', 'bad_frame', 'not JSON'],
    ['JSON that is not a message', 'null', 'bad_frame', 'Malformed message'],
    ['a call with no id', '{"type":"call","method":"user.list"}', 'bad_frame', 'Malformed message'],
    ['a frame shorter than its header', Buffer.from([6, 0]), 'bad_frame', 'shorter than a header'],
    ['a frame cut in its numbers', encodeFrame(1, input()).subarray(0, 20), 'bad_frame', 'input needs'],
    ['a number that is not whole', encodeFrame(1, input({ seq: NaN })), 'bad_frame', 'NaN is out of range'],
    [
      'a frame with too much data',
      encodeFrame(1, input({ data: Buffer.alloc(LIMITS.frameData + 1) })),
      'too_large',
      `limit is ${LIMITS.frameData}`,
    ],
    [
      'a frame that only a host may send',
      encodeFrame(1, { type: 'output', cursor: 0, data: Buffer.from('forged') }),
      'bad_frame',
      'cannot send output',
    ],
    [
      'a message over the limit',
      Buffer.alloc(LIMITS.clientMessage + 1),
      'too_large',
      `limit of ${LIMITS.clientMessage}`,
    ],
  ])('%s closes it, with the cause', async (_title, message, code, cause) => {
    const wire = await Wire.as(stack, token);
    await wire.attach('steady');
    wire.socket.send(message);
    expect(await wire.closed()).toMatchObject({ code, message: saying(cause) });
  });

  test('what a later version might send is ignored', async () => {
    const wire = await Wire.as(stack, token);
    const { channel } = await wire.attach('steady');
    for (const message of [
      '{"type":"later"}',
      Buffer.from([200, 0, 0, 0, 1]),
      encodeFrame(99, input()),
      encodeFrame(channel, { type: 'ack', frames: 2 ** 50 }),
    ])
      wire.socket.send(message);
    expect(await wire.call('auth.whoami', { later: true })).toMatchObject({ name: 'owner' });
    for (const method of ['later.method', 'constructor', '__proto__'])
      expect(await outcome(wire.call(method))).toBe('unknown_method');
  });

  test.each(['socket', 'host'])('another protocol version is refused at /%s, naming both', async (path) => {
    await expect((await Wire.open(stack, { path })).hello(token, 99)).rejects.toMatchObject({
      code: 'unsupported_version',
      message: saying('protocol 1, not 99'),
    });
  });

  test('a channel that is in use, and too many views, are refused', async () => {
    const wire = await Wire.as(stack, token);
    await Promise.all(Array.from({ length: LIMITS.viewsPerConnection }, () => wire.attach('steady')));
    await expect(wire.attach('steady', { channel: 1 })).rejects.toThrow('Channel 1 is in use');
    await expect(wire.attach('steady')).rejects.toThrow(`at most ${LIMITS.viewsPerConnection} views`);
    wire.peer.close();
  });
});

describe('in a call', () => {
  test.each([
    [0, 24],
    [1001, 24],
    [80, 501],
    [80.5, 24],
    [80, -1],
    ['80', 24],
  ])('the size %j by %j is refused', async (cols, rows) => {
    const wire = await Wire.as(stack, token);
    for (const method of ['session.start', 'session.resize', 'view.attach', 'view.update']) {
      await expect(
        wire.call(method, { session: 'steady', host: 'box', channel: 1, view: 'v', cols, rows }),
      ).rejects.toThrow(/Bad (cols|rows): must be a whole number from/);
    }
  });

  test.each([
    '',
    '../up',
    'a/b',
    'two words',
    '-flag',
    '.hidden',
    '@owner',
    'nul\0',
    '\x1b[31m',
    'lone\ud800',
    'x'.repeat(65),
  ])('the name %j is refused', async (name) => {
    for (const method of ['session.start', 'session.rename', 'user.add', 'workspace.create', 'host.enroll']) {
      await expect(stack.owner.call(method, { name, host: 'box', session: 'steady' })).rejects.toThrow(
        'Bad name: a name',
      );
    }
  });

  test('a name that is taken is refused in any case', async () => {
    for (const [method, name] of [
      ['user.add', 'OWNER'],
      ['workspace.create', 'Ops'],
      ['workspace.create', 'Private'],
      ['host.enroll', 'BOX'],
    ]) {
      expect(await outcome(stack.owner.call(method, { name }))).toBe('conflict');
    }
  });

  test('nobody can leave a workspace or the relay with no admin', async () => {
    await expect(stack.owner.call('workspace.remove', { workspace: 'ops', user: 'owner' })).rejects.toThrow('no admin');
    await expect(
      stack.owner.call('workspace.add', { workspace: 'ops', user: 'owner', role: 'operator' }),
    ).rejects.toThrow('no admin');
    await expect(stack.owner.call('user.remove', { user: 'owner' })).rejects.toThrow('cannot remove yourself');
  });
});

describe('over HTTP', () => {
  test.each([
    ['a body that is not JSON', 'POST', '/workspaces', '{', 400, 'not JSON'],
    ['a body that is not an object', 'POST', '/tokens', '[1]', 400, 'not a JSON object'],
    [
      'a body over the limit',
      'POST',
      '/workspaces',
      'x'.repeat(LIMITS.clientMessage + 1),
      413,
      `at most ${LIMITS.clientMessage} bytes`,
    ],
    ['a number that is none', 'GET', '/audit?limit=many', undefined, 400, 'Bad limit'],
    ['a NUL in the path', 'GET', '/sessions/a%00b', undefined, 400, 'NUL'],
    ['a broken escape in the path', 'GET', '/sessions/%ff', undefined, 404, 'no session'],
    ['the wrong verb', 'PATCH', '/sessions', undefined, 404, 'no PATCH route'],
  ])('%s is refused, with the cause', async (_title, method, path, body, status, cause) => {
    const response = await fetch(`${stack.url}/api/v1${path}`, {
      method,
      body,
      headers: { authorization: `Bearer ${token}` },
    });
    expect([response.status, (await response.json()).error.message]).toEqual([status, saying(cause)]);
  });

  test.each([
    ['no HTTP at all', '\0\0\0\r\n\r\n', 400],
    [
      'an upgrade of an unknown path',
      'GET /elsewhere HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n',
      404,
    ],
    [
      'an upgrade with no key and a broken cookie',
      'GET /api/v1/socket HTTP/1.1\r\nHost: a\r\nCookie: =%;"\r\nOrigin: ://\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n',
      400,
    ],
  ])('%s is refused', async (_title, text, status) => {
    const socket = createConnection({ host: '127.0.0.1', port: Number(new URL(stack.url).port) });
    socket.write(text);
    expect(String(await once(socket, 'data'))).toContain(`HTTP/1.1 ${status}`);
    socket.destroy();
  });

  test('a write over the limit types nothing', async () => {
    await expect(
      rest(stack.url, 'session.write', { session: 'steady', data: 'x'.repeat(LIMITS.callData + 1) }, { token }),
    ).rejects.toMatchObject({ code: 'too_large' });
    expect((await stack.owner.call('session.view', { session: 'steady' })).lines.join('')).toBe('');
  });
});

describe('at the start', () => {
  test.each(['relay', 'up'])('%s names a port that is in use', async (command) => {
    const machine = new Machine();
    onTestFinished(() => machine.close());
    const { port } = new URL(stack.url);
    expect(await machine.error([command, '--port', port])).toMatchObject({
      exit: 1,
      message: saying(`Port ${port} on 127.0.0.1 is already in use`),
    });
  });

  test.each([['relay', '--port', '0'], ['host']])(
    'a second %s on the same data directory names the first',
    async (...args) => {
      expect(await stack.error(args)).toMatchObject({
        exit: 1,
        code: 'conflict',
        message: saying(`Another ${args[0]} (pid ${stack[args[0]].pid})`),
      });
    },
  );

  test('a bad setting is named', async () => {
    expect(await stack.error(['up'], { env: { PTYLINE_PORT: 'http' } })).toMatchObject({
      exit: 2,
      message: saying('PTYLINE_PORT'),
    });
  });
});

test("the hosts' socket drops a large message from a peer that has not authenticated", async () => {
  const socket = new WebSocket(`${stack.url.replace('http', 'ws')}/api/v1/host`).on('error', () => {});
  await once(socket, 'open');
  socket.send(Buffer.alloc(LIMITS.clientMessage));
  // 1006: it was cut off with no closing handshake, so before the message had been read whole.
  expect(await new Promise((resolve) => socket.on('close', resolve))).toBe(1006);
});
