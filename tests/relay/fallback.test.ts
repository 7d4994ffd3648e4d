import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectToRelay } from '@ptyline/client/node';
import { LIMITS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Proxy, WAYS_TO_BLOCK } from '../support/proxy.ts';
import { BASH, Stack, waitFor } from '../support/stack.ts';
import { codeOf, outcome } from '../support/wire.ts';

let stack, token;

beforeAll(async () => {
  stack = await Stack.onPostgres({ PTYLINE_HEARTBEAT: '200ms', PTYLINE_ACCESS_TTL: '6s' });
  ({ token } = await stack.owner.call('token.create', {}));
});
afterAll(() => stack?.close());

const proxyThat = async (upgrades) => Object.assign(await Proxy.to(stack.url, stack), { upgrades });
const heard = (client, name) => {
  const events = [];
  client.on(name, (data) => events.push(data));
  return events;
};

describe('where WebSockets are blocked', () => {
  test.concurrent.for(WAYS_TO_BLOCK)('%s: calls, progress, errors and events go by HTTP', async (way, { expect }) => {
    const client = await stack.client(token, (await proxyThat(way)).url);
    expect(client.state).toMatchObject({ transport: 'http', welcome: { actor: { name: 'owner' } } });
    const changes = heard(client, 'session.changed');
    await client.call('events.watch', {});
    const { id: session } = await client.call('session.start', { host: 'box', command: ['cat'] }, { key: `${way}\n€` });
    await waitFor('an event', () => changes.some(({ id }) => id === session));

    const news = [];
    const reading = client.call('session.output', { session, waitMs: 20_000 }, { progress: (each) => news.push(each) });
    await waitFor('progress', () => news.length > 0);
    await client.call('session.write', { session, data: 'x' });
    expect(atob((await reading).data)).toBe('x');
    expect(await outcome(client.call('session.status', { session: 'none' }))).toBe('not_found');
    const repeat = await stack.owner.call('session.start', { host: 'box', command: ['cat'] }, { key: `${way}\n€` });
    expect(repeat.id).toBe(session);
    client.close();
  });

  test.concurrent('a login renews unnoticed, and a revoked one closes with the reason', async ({ expect }) => {
    const code = codeOf((await stack.user('renewing')).link);
    const { refreshToken } = await stack.owner.call('auth.redeem', { code, password: 'long enough' });
    const issued = [];
    const refresh = async () => {
      issued.push(await stack.owner.call('auth.refresh', { refreshToken }));
      return issued.at(-1).token;
    };
    const client = connectToRelay((await proxyThat('refused')).url, { credentials: { token: refresh } });
    await client.ready();
    const [states, lists] = [heard(client, 'state'), heard(client, 'list.changed')];
    await client.call('events.watch', {});
    await waitFor('the first token to expire', () => Date.now() > Date.parse(issued[0].expiresAt));
    lists.length = 0;
    await client.call('workspace.create', { name: 'later' });
    await waitFor('an event', () => lists.length > 0);
    expect(states).toEqual([]);
    await stack.owner.call('user.remove', { user: 'renewing' });
    await expect.poll(() => states).toMatchObject([{ status: 'closed', error: { code: 'token_revoked' } }]);
  });

  test('a bad token, a relay that is down and an uplink each fail as they would', async () => {
    const proxy = await proxyThat('refused');
    const dial = (given, path) =>
      connectToRelay(proxy.url, { credentials: { token: async () => given } }, path).ready();
    expect(await outcome(dial('wrong'))).toBe('unauthenticated');
    await expect(dial(token, 'host')).rejects.toMatchObject({
      code: 'unreachable',
      message: expect.stringContaining('403'),
    });
    proxy.close();
    await expect(dial(token)).rejects.toThrow('ECONNREFUSED');
  });

  test('one failed upgrade is no block, and a later connection tries again', async () => {
    const proxy = await proxyThat('refused');
    const client = await stack.client(token, proxy.url);
    proxy.upgrades = null;
    await client.call('events.watch', {});
    proxy.cut();
    await waitFor('a WebSocket', () => client.state.transport === 'websocket');

    const once = await proxyThat(null);
    Object.defineProperty(once, 'upgrades', { get: () => (once.connections === 1 ? 'refused' : null) });
    expect((await stack.client(token, once.url)).state.transport).toBe('websocket');
  });

  test('attach says why it cannot, and a client that needs a WebSocket gets one once it can', async () => {
    const proxy = await proxyThat('stripped');
    const env = { PTYLINE_URL: proxy.url, PTYLINE_TOKEN: token };
    await stack.session('viewed', ['sh', '-c', 'echo first; cat']);
    await stack.terminal(['attach', 'viewed'], { env }).shows('Attaching needs WebSockets');

    const client = await stack.client(token, proxy.url);
    const attach = () => client.call('view.attach', { session: 'viewed', channel: 1, view: 'v', cols: 80, rows: 24 });
    proxy.upgrades = null;
    await expect(attach()).rejects.toThrow('Attaching needs WebSockets');
    await waitFor('a WebSocket', () => client.state.transport === 'websocket');
    expect((await attach()).views).toMatchObject([{ id: 'v' }]);
  });
});

describe('when the link drops', () => {
  test.concurrent.for([
    ['websocket', 'websocket', 'while it runs'],
    ['websocket', 'http', 'while it runs'],
    ['http', 'http', 'while it runs'],
    ['websocket', 'http', 'with its answer'],
    ['websocket', 'http', 'before it arrives'],
  ])('an exec sent by %s and repeated by %s runs once: lost %s', async ([first, second, when], { expect }) => {
    const block = (transport) => (transport === 'http' ? 'refused' : null);
    const proxy = await proxyThat(block(first));
    const client = await stack.client(token, proxy.url);
    const { id: session } = await stack.session(undefined, BASH, { cwd: stack.directory });
    await stack.owner.call('session.wait', { session, prompt: true });
    const [count, go] = [join(stack.directory, `${session}.count`), join(stack.directory, `${session}.go`)];
    const command = `echo ran >> ${count}; until [ -e ${go} ]; do sleep 0.1; done; echo over; (exit 5)`;

    if (when === 'before it arrives') proxy.stall();
    const answer = client.insist('run.exec', { session, command, timeoutMs: 60_000 });
    if (when === 'before it arrives') await waitFor('the call', () => proxy.heldFromClients > command.length);
    else await waitFor('the command to start', () => existsSync(count));
    if (when === 'with its answer') {
      proxy.stall();
      writeFileSync(go, '');
      await stack.shows(session, /^over$/m);
    }
    const states = heard(client, 'state');
    proxy.upgrades = block(second);
    proxy.cut();
    proxy.resume();
    await waitFor('the next link', () => states.at(-1)?.transport === second);
    writeFileSync(go, '');
    expect(await answer).toMatchObject({ status: 'done', exitCode: 5, output: expect.stringMatching(/^over\n?$/) });
    expect(readFileSync(count, 'utf8')).toBe('ran\n');
    client.close();
  });

  test.concurrent("an agent's exec that was approved and ran meanwhile asks no second time", async ({ expect }) => {
    const agent = await stack.owner.call('agent.create', { name: 'asker', workspace: 'ops', policy: 'ask' });
    const { id: session } = await stack.session(undefined, BASH, { cwd: stack.directory });
    await stack.owner.call('session.wait', { session, prompt: true });
    const proxy = await proxyThat(null);
    const env = { PTYLINE_URL: proxy.url, PTYLINE_TOKEN: agent.token };
    const exec = stack.run(['exec', session, '--timeout', '60', 'echo ran >> asked; cat asked; (exit 5)'], { env });
    const { id } = await waitFor('an approval', async () => (await stack.owner.call('approval.list', {}))[0]);
    proxy.stall();
    await stack.owner.call('approval.approve', { id });
    await stack.shows(session, /^ran$/m);
    proxy.upgrades = 'refused';
    proxy.cut();
    proxy.resume();
    expect(await exec).toMatchObject({ code: 5, stdout: 'ran\n' });
    expect(await stack.owner.call('approval.list', {})).toEqual([]);
    expect(readFileSync(join(stack.directory, 'asked'), 'utf8')).toBe('ran\n');
  });

  test.concurrent('keys that were typed are not typed again, with what is left of their time', async ({ expect }) => {
    const proxy = await proxyThat(null);
    const client = await stack.client(token, proxy.url);
    const { id: session } = await stack.session(undefined, ['cat']);
    Object.assign(proxy, { rate: 0, upgrades: 'refused' });
    const typed = client.insist('session.keys', { session, keys: ['a', 'b'], timeoutMs: 60_000 });
    await stack.shows(session, 'ab');
    proxy.cut();
    proxy.rate = Infinity;
    await typed;
    await client.call('session.write', { session, data: '.' });
    expect((await stack.shows(session, '.'))[0]).toBe('ab.');
    client.close();
  });

  test.concurrent.for([
    ['a socket', null],
    ['HTTP', 'refused'],
  ])('input that is held up on %s, or repeated after an outage, is never typed late', async ([, way], { expect }) => {
    const [held, lost] = [await proxyThat(way), await proxyThat(way)];
    const clients = [await stack.client(token, held.url), await stack.client(token, lost.url)];
    const { id: session } = await stack.session(undefined, ['cat']);
    for (const proxy of [held, lost]) proxy.stall();
    const sent = performance.now();
    const writes = clients.map((client) => outcome(client.insist('session.write', { session, data: 'late' })));
    await waitFor('the input to be old', () => performance.now() - sent > LIMITS.inputAge + 100);
    lost.cut();
    for (const proxy of [held, lost]) proxy.resume();
    expect(await Promise.all(writes)).toEqual(['input_late', 'input_late']);
    expect((await stack.owner.call('session.status', { session })).outputBytes).toBe(0);
  });
});
