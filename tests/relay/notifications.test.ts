import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { agentAtWork } from '../support/agent.ts';
import { overHttp } from '../support/mcp.ts';
import { receiver } from '../support/receivers.ts';
import { BIN, Stack, waitFor } from '../support/stack.ts';

const SECRET = `ghp_${'a1B2'.repeat(9)}`;

let stack, listener, key, owner, operator, observer, team, agent;

async function withDevice(person, wishes = {}) {
  const device = listener.device(key);
  const { id } = await person.client.call('notification.subscribe', {
    ...device.subscription,
    longCommandMs: 1000,
    ...wishes,
  });
  return { ...person, device: Object.assign(device, { id }) };
}

async function addHook(client, more = {}) {
  const hook = listener.hook();
  return Object.assign(hook, await client.call('notification.webhook', { url: hook.url, ...more }));
}

/** A destination gets its notifications in order, so a message that comes next shows that nothing came before it. */
async function heardNothing(...people) {
  for (const { client, device } of people) {
    await client.call('notification.send', { text: 'nothing since' });
    expect((await device.next()).body).toBe('nothing since');
  }
}

const listed = async (id, client = stack.owner) =>
  (await client.call('notification.list', {})).find((each) => each.id === id);
const lastResult = (id, wanted) => expect.poll(async () => (await listed(id)).last?.text).toMatch(wanted);

beforeAll(async () => {
  stack = await Stack.start();
  listener = await receiver(stack);
  ({ key } = await stack.owner.call('notification.key', {}));
  await stack.owner.call('notification.allow', { network: listener.network });
  owner = await withDevice({ client: stack.owner });
  operator = await withDevice(await stack.user('operator', 'operator'), { terminalText: true });
  observer = await withDevice(await stack.user('observer', 'observer'));
  team = await addHook(stack.owner, { workspace: 'ops', longCommandMs: 1000 });
  agent = await agentAtWork(stack);
});
afterAll(() => stack?.close());

test('an approval goes to those who can answer it, with its command only where that was asked for, masked', async () => {
  const { approvalId } = await agent.run(`deploy --key ${SECRET}`);
  const told = await owner.device.next();
  expect(told).toMatchObject({ kind: 'approval', title: `${agent.name} asks to run a command`, path: '/approvals' });
  const { body } = await operator.device.next();
  expect(body).toContain('deploy --key');
  expect(body).not.toContain(SECRET);
  const posted = await team.next();
  expect(posted).toMatchObject({
    type: 'approval',
    data: { approvalId, workspace: 'ops', url: `${stack.url}/approvals` },
  });
  expect(JSON.stringify([told, posted])).not.toContain('deploy');

  await agent.run(`deploy --key ${SECRET}`);
  await heardNothing(owner, observer);
  await stack.owner.call('approval.deny', { id: approvalId });
});

test('a request for control goes to the holder, once however often it is made', async () => {
  const { session } = agent;
  await stack.owner.call('lease.take', { session });
  await operator.client.call('lease.request', { session });
  expect(await owner.device.next()).toMatchObject({ title: 'operator asks for control', path: `/s/${session}` });
  expect(await team.next()).toMatchObject({ type: 'control', data: { actor: 'operator' } });
  for (const method of ['lease.release', 'lease.request', 'lease.release'])
    await operator.client.call(method, { session });
  await heardNothing(owner, operator, observer);
  await stack.owner.call('lease.release', { session });
});

test('a long command tells whoever ran it, and so does a script in it that has no token', async () => {
  const { session } = agent;
  const command = `sleep 1; ${process.execPath} ${BIN} notify half way ${SECRET}; (exit 3)`;
  const { output } = await operator.client.call('run.exec', { session, command });
  expect(output).toContain('On its way to 1 device.');
  const message = await operator.device.next();
  expect(message).toMatchObject({ kind: 'message', title: 'Message from shell-1 on box', path: `/s/${session}` });
  expect(message.body).toMatch(/^half way /);
  const ended = await operator.device.next();
  expect(ended).toMatchObject({
    title: expect.stringMatching(/^A command failed with code 3 after/),
    body: expect.stringContaining('sleep 1'),
  });
  expect(JSON.stringify([message, ended])).not.toContain(SECRET);
  expect(await team.next()).toMatchObject({ type: 'command', data: { exitCode: 3, sessionId: session } });
  await operator.client.call('lease.release', { session });
  await heardNothing(owner);
});

test('a program that ends by itself is told of, and one that a person ends is not', async () => {
  const [typed, stopped] = [await stack.session('typed', ['cat']), await stack.session('stopped', ['cat'])];
  await stack.session('job', ['sleep', '1.1']);
  expect(await owner.device.next()).toMatchObject({
    title: expect.stringMatching(/^A command finished/),
    body: 'In job on box.',
  });
  await team.next();
  await stack.owner.call('session.write', { session: typed.id, data: '\x04' });
  await stack.owner.call('session.stop', { session: stopped.id });
  await waitFor(
    'the exits',
    async () => (await stack.owner.call('audit.list', { action: 'session.exit' })).length === 3,
  );
  await heardNothing(owner);
});

test("an agent's message goes to its user, masked even in colour, and the longest fits a push", async () => {
  const mcp = await overHttp(stack, stack.url, agent.token);
  const text = `found ${SECRET.replace('ghp_', '\x1b[01;31m\x1b[K$&\x1b[m\x1b[K')}\r\n`;
  expect(await mcp.use('notify', { text, session: agent.session })).toEqual({ sent: true });
  expect(await owner.device.next()).toMatchObject({
    body: `found ghp_${'*'.repeat(36)}`,
    path: expect.stringMatching(/^\/s\//),
  });
  await agent.client.call('notification.send', { text: '語'.repeat(2000) });
  expect(await owner.device.next()).toMatchObject({
    title: `Message from ${agent.name}, owner's agent`,
    body: expect.stringMatching(/^語+…$/),
  });
  await expect(agent.client.call('notification.send', { text: 'x'.repeat(2001) })).rejects.toThrow('at most 2000');
});

test("the CLI adds, tests and removes a webhook, in whose Slack form nobody's text is a mention or a link", async () => {
  const hook = listener.hook();
  Object.assign(
    hook,
    await stack.json(['webhook', 'add', '--slack', '--kinds', 'messages'], { input: `${hook.url}\n` }),
  );
  await stack.ok(['notify'], {
    input: '<!channel> @here <https://a.example|x> [x](http://a.example) www.a.example &lt;\n',
  });
  await owner.device.next();
  const [, line, link] = (await hook.next()).text.split('\n');
  expect(line).not.toMatch(/[<>]|@\w|:\/|\]\(|\.[a-z]/);
  expect(line.replaceAll('\u200b', '')).toBe(
    '&lt;!channel&gt; @here &lt;https://a.example|x&gt; [x](http://a.example) www.a.example &amp;lt;',
  );
  expect(link).toBe(`<${stack.url}/|Open in ptyline>`);

  const elsewhere = listener.inbox();
  hook.answers.push([307, { location: elsewhere.url }]);
  expect(await stack.error(['webhook', 'test', hook.id])).toMatchObject({
    exit: 1,
    message: expect.stringContaining('Redirects are not followed'),
  });
  expect(elsewhere.requests).toEqual([]);
  const list = await stack.ok(['webhook', 'list']);
  expect(list).toMatch(/slack +owner +message +[\d-]{10} [\d:]{8} It answered 307/);

  const backup = join(stack.directory, 'backup.gz');
  await stack.ok(['backup', backup]);
  const stored = gunzipSync(readFileSync(backup)).toString();
  expect(stored).toContain(hook.id);
  for (const secret of [hook.path, hook.secret.slice(6), owner.device.path, owner.device.subscription.keys.auth])
    expect([list, stored, stack.relay.stderr].filter((text) => text.includes(secret))).toEqual([]);
  await stack.ok(['webhook', 'remove', hook.id]);
  expect(await listed(hook.id)).toBeUndefined();
});

test('a private address is refused until an admin allows it, and is checked whenever it is dialled', async () => {
  const own = await receiver(stack);
  const hook = own.hook();
  const url = hook.url.replace('127.0.0.1', 'localhost');
  await expect(operator.client.call('notification.webhook', { url })).rejects.toThrow('ptyline webhook allow ADDRESS');
  await expect(operator.client.call('notification.subscribe', own.device(key).subscription)).rejects.toThrow(
    'is private',
  );
  await expect(stack.owner.call('notification.webhook', { url })).rejects.toThrow(`webhook allow ${own.network}`);

  await stack.owner.call('notification.allow', { network: own.network });
  const { id } = await operator.client.call('notification.webhook', { url, kinds: [] });
  expect(await operator.client.call('notification.test', { id })).toMatchObject({ ok: true });
  await stack.owner.call('notification.disallow', { network: own.network });
  expect(await operator.client.call('notification.test', { id })).toMatchObject({
    ok: false,
    text: expect.stringContaining('private'),
  });
  expect(hook.requests).toHaveLength(1);
});

test('what is queued is not delivered once its matter is settled, or its reader has left the workspace', async () => {
  const leaver = await withDevice(await stack.user('leaver', 'admin'));
  const theirs = await addHook(leaver.client, { workspace: 'ops', kinds: ['host'] });
  let release;
  const held = new Promise((resolve) => (release = () => resolve([201])));
  for (const person of [leaver, operator]) {
    person.device.answers.push(held);
    await heardNothing(person);
  }
  const [settled, open] = [await agent.run('echo settled'), await (await agentAtWork(stack)).run('echo open')];
  for (const inbox of [owner.device, owner.device, team, team]) await inbox.next();
  await stack.owner.call('approval.deny', { id: settled.approvalId });
  await stack.owner.call('workspace.remove', { workspace: 'ops', user: 'leaver' });
  release();
  expect(await operator.device.next()).toMatchObject({ tag: open.approvalId });
  await heardNothing(leaver);
  expect(await listed(theirs.id)).toMatchObject({ suspended: true });
  await stack.owner.call('user.remove', { user: 'leaver' });
  expect(await listed(theirs.id)).toBeUndefined();
});

test('a subscription ends with its login, or when its push service says that it is gone', async () => {
  const { id, token } = await observer.client.call('token.create', {});
  const second = await withDevice({ client: await stack.client(token) });
  await observer.client.call('token.revoke', { id });
  observer.device.answers.push([410]);
  expect(await observer.client.call('notification.send', { text: 'who is left?' })).toEqual({
    devices: 1,
    webhooks: 0,
  });
  await expect.poll(() => observer.client.call('notification.list', {})).toEqual([]);
  expect(second.device.requests).toEqual([]);
});

test('a flood of messages is cut off, and says so', async () => {
  const hook = await addHook(observer.client);
  for (let count = 0; count < 30; count++) await observer.client.call('notification.send', { text: `number ${count}` });
  await expect(observer.client.call('notification.send', { text: 'more' })).rejects.toMatchObject({
    code: 'rate_limited',
  });
  for (let count = 0; count < 29; count++) expect((await hook.next()).data.body).toBe(`number ${count}`);
  expect((await hook.next()).data.body).toContain('will not be sent');
});

test("a host's blip tells nothing, nor does what is old in its journal", async () => {
  await stack.host.kill();
  const ends = [3_600_000, 0].map((ago, index) => {
    const [startedAt, at] = [ago + 90_000, ago].map((before) => new Date(Date.now() - before).toISOString());
    const [line] = readFileSync(join(stack.home, 'host/journal.jsonl'), 'utf8').match(/^.*"command\.end".*$/m);
    const { details, ...entry } = JSON.parse(line);
    return {
      ...entry,
      at,
      seq: 1_000_000 + index,
      details: { ...details, startedAt, endedAt: at, exitCode: 40 + index },
    };
  });
  appendFileSync(join(stack.home, 'host/journal.jsonl'), ends.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  await stack.startHost();
  expect(await team.next()).toMatchObject({ type: 'command', data: { exitCode: 41 } });
  await operator.device.next();
  await heardNothing(owner);
});

test('a retry outlasts the relay, and so does the wait for a host that stays away', async () => {
  team.answers.push([503, { 'retry-after': '3' }]);
  await stack.owner.call('notification.send', { text: 'all hands', workspace: 'ops' });
  const first = await team.next();
  await Promise.all([owner.device.next(), operator.device.next()]);
  await lastResult(team.id, '503 Service Unavailable. The next attempt is 3.0 s later.');
  await lastResult(owner.device.id, 'Delivered.');
  await stack.relay.kill('SIGTERM');
  await stack.host.kill();
  stack.env.PTYLINE_OFFLINE_AFTER = '1s';
  await stack.startRelay();

  const later = [await team.next(), await team.next()];
  expect(later).toContainEqual(first);
  expect(later).toContainEqual(expect.objectContaining({ type: 'host' }));
  expect(await owner.device.next()).toMatchObject({ title: 'box is offline', path: '/hosts' });
  await lastResult(team.id, 'Delivered.');
});
