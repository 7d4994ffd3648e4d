import { readFileSync, writeFileSync } from 'node:fs';
import { answerOf, changedTurn, NOTES } from '@ptyline/protocol';
import { afterAll, beforeAll, expect, test } from 'vitest';
import * as Y from 'yjs';
import { waitFor } from '../support/machine.ts';
import { mockModels } from '../support/models.ts';
import { Nodes } from '../support/nodes.ts';
import { query } from '../support/postgres.ts';
import { receiver } from '../support/receivers.ts';
import { statusWhen, TestView } from '../support/view.ts';
import { auditFromNow, codeOf, outcome, rest } from '../support/wire.ts';

/** Each node is reached directly: `a` and `b` are the owner's clients, and the host `box` dials `B`. */
let all, models, A, B, a, b, box;

beforeAll(async () => {
  models = await mockModels();
  all = await Nodes.start({ env: { PTYLINE_DATABASE_GRACE: '1s' } });
  [A, B] = all.nodes;
  [a, b] = await Promise.all(all.nodes.map(({ url }) => all.client(all.token, url)));
  box = await all.host('box', B.url);
  await all.online('box', a);
  const { provider, url, model, key } = models;
  await b.call('assistant.configure', { provider, url, model, key });
});
afterAll(async () => (await all?.close(), models?.close()));

const count = async (rows) => (await query(all.databaseUrl, `select from ${rows}`)).length;
const online = (client) => waitFor('a client to be back', () => (client.retryNow(), client.state.status === 'online'));

function heard(client, event) {
  const events = [];
  client.on(event, (data) => events.push(data));
  return events;
}

async function shell(name) {
  const { id } = await all.session(name, 'box', undefined, { cwd: box.directory });
  await b.call('session.wait', { session: id, prompt: true });
  return id;
}

async function editor(client) {
  const doc = new Y.Doc();
  const take = ({ update }) => Y.applyUpdate(doc, Buffer.from(update, 'base64'));
  const [updates, presence] = [heard(client, 'notes.updated'), heard(client, 'notes.presence')];
  client.on('notes.updated', take);
  const opened = await client.call('notes.open', { workspace: 'ops' });
  take(opened);
  return {
    text: () => doc.getText(NOTES.text).toJSON(),
    versions: () => updates.map(({ version }) => version - opened.version),
    others: () => (presence.at(-1) ?? opened).others.map(({ actor }) => actor.name),
    write(text) {
      const before = Y.encodeStateVector(doc);
      doc.getText(NOTES.text).insert(0, text);
      const update = Buffer.from(Y.encodeStateAsUpdate(doc, before)).toString('base64');
      return client.call('notes.update', { workspace: 'ops', update });
    },
  };
}

/** Asks on one node, and gives the model's stream and the turn as a reader on the other has it. */
async function answering(asker, reader, more = {}) {
  const held = models.hold();
  const { id, conversation } = await asker.call('turn.ask', { question: 'Why?', workspace: 'ops', ...more });
  const stream = await held.asked();
  const changes = heard(reader, 'turn.changed');
  const [opened] = (await reader.call('conversation.open', { conversation })).turns;
  const turn = () => changes.flatMap((each) => (each.turn === id ? [each.change] : [])).reduce(changedTurn, opened);
  return { id, conversation, stream, turn, shows: (text) => waitFor(text, () => answerOf(turn()) === text) };
}

test('nodes that start together make one installation, which no lone relay or other keyring joins', async () => {
  expect([await count('identity'), await count('users')]).toEqual([1, 1]);
  const env = { DATABASE_URL: all.databaseUrl, PTYLINE_PORT: '0' };
  const alone = box.error(['relay'], { env: { ...env, PTYLINE_KEYRING: A.env.PTYLINE_KEYRING } });
  const keyless = all.error(['relay'], { env: { ...env, REDIS_URL: all.redis.url } });
  expect((await keyless).message).toContain('Every node needs the same one');
  const folder = all.error(['relay'], { env: { ...env, REDIS_URL: all.redis.url, PTYLINE_KEYRING: all.directory } });
  expect((await folder).message).toContain('must name a file');
  expect((await alone).message).toContain('give each of them REDIS_URL');
});

test('rights that change on one node cut views and free the lease on the other', async () => {
  const session = await shell('rights');
  const { client, tokenId } = await all.user('oncall', undefined, B.url);
  await a.call('workspace.add', { workspace: 'ops', user: 'oncall', role: 'operator' });
  const view = await TestView.open(client, session, { take: 'own' });
  await statusWhen(a, session, ({ controller }) => controller?.name === 'oncall');
  const audited = await auditFromNow(a);

  await a.call('workspace.add', { workspace: 'ops', user: 'oncall', role: 'observer' });
  await statusWhen(a, session, ({ controller }) => controller === null);
  await a.call('token.revoke', { id: tokenId });
  await view.reaches('closed');
  expect(view.view.state.error.code).toBe('token_revoked');
  await expect.poll(() => audited({ action: 'lease.revoke' })).toHaveLength(1);
});

test('wrong passwords count together, and a repeated call is made once', async () => {
  const guess = (_, index) =>
    outcome(rest(all.nodes[index % 2].url, 'auth.login', { name: 'owner', password: 'wrong' }));
  const outcomes = await Promise.all(Array.from({ length: 8 }, guess));
  expect(outcomes.filter((code) => code === 'rate_limited')).toHaveLength(3);
  expect(await count("attempts where key like '%owner%' or key like '%127.0.0.1%'")).toBe(0);

  const create = (client) => client.call('workspace.create', { name: 'once' }, { key: 'the-same' });
  const [first, ...repeats] = await Promise.all([a, b, a, b].map(create));
  expect(repeats).toEqual([first, first, first]);
});

test('a sign-in begins on one node and is confirmed on the other, and both know who is online', async () => {
  const { link } = await a.call('user.add', { name: 'reviewer' });
  const { token } = await rest(B.url, 'auth.redeem', { code: codeOf(link), password: 'a long enough password' });
  const { code, secret } = await rest(A.url, 'pairing.begin', { label: 'laptop' });
  const waiting = rest(A.url, 'pairing.wait', { secret });
  await rest(B.url, 'pairing.answer', { code, approve: true }, { token });
  const { login } = await waiting;
  expect(await outcome(rest(B.url, 'pairing.wait', { secret }))).toBe('not_found');
  await all.client(login.token, A.url);
  expect(await rest(B.url, 'device.list', {}, { token })).toContainEqual(
    expect.objectContaining({ name: 'laptop', online: true }),
  );
});

test('a guest waits on one node, and is admitted and cut off from the other', async () => {
  const session = await shell('shared');
  const { id, link } = await b.call('invite.create', { session, control: true });
  const enter = ({ url }) => rest(url, 'invite.join', { secret: codeOf(link), name: 'visitor' });
  const sharer = all.terminal(['attach', session], { env: { PTYLINE_URL: B.url } });
  await sharer.shows('$');
  const knocked = sharer.shows('visitor (guest) waits to be admitted');
  const view = await TestView.open(await all.client((await enter(A)).token, A.url), session);
  await statusWhen(b, session, ({ waiting }) => waiting?.[0].name === 'visitor');
  await knocked;
  await sharer.close();
  expect((await enter(B)).actor.name).toBe('visitor 2');
  await b.call('guest.admit', { who: 'visitor' });
  await waitFor('the guest to be admitted', () => view.view.session.can.control);
  await statusWhen(b, session, ({ waiting }) => !waiting);
  await b.call('invite.revoke', { id });
  await view.reaches('closed');
  expect(view.view.state.error.message).toBe('This link was revoked.');
});

test('an agent waits on one node, is approved on the other, and is notified of and run once', async () => {
  const session = await shell('approved');
  const listener = await receiver(all);
  const hook = listener.hook();
  await a.call('notification.allow', { network: listener.network });
  Object.assign(hook, await a.call('notification.webhook', { url: hook.url, kinds: ['approval'] }));
  const { token } = await a.call('agent.create', { name: 'coder', workspace: 'ops', policy: 'ask' });
  const agent = await all.client(token, A.url);
  await b.call('events.watch', {});
  const changes = heard(b, 'approval.changed');

  const run = agent.call('run.exec', { session, command: 'echo ran >> runs; cat runs', timeoutMs: 100_000 });
  const { id } = await waitFor('the request', () => changes[0]);
  await hook.next();
  await b.call('approval.approve', { id });
  expect(await run).toMatchObject({ exitCode: 0, output: expect.stringMatching(/^ran\s*$/) });
  expect(hook.requests).toHaveLength(1);
  await a.call('notification.remove', { id: hook.id });
});

test('an MCP wait on one node is cancelled on the other', async () => {
  const { token } = await a.call('agent.create', { name: 'waiter', workspace: 'ops', policy: 'observe' });
  const post = ({ url }, message) =>
    fetch(`${url}/mcp`, {
      method: 'POST',
      headers: {
        ...{ authorization: `Bearer ${token}`, 'mcp-session-id': 'one' },
        ...{ 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      },
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
  const params = { name: 'wait_for', arguments: { session: 'approved', text: 'never', timeoutMs: 600_000 } };
  let answer;
  void (await post(A, { id: 7, method: 'tools/call', params })).text().then((text) => (answer = { text }));
  const cancel = { method: 'notifications/cancelled', params: { requestId: 7 } };
  await waitFor('the wait to end', async () => (await post(B, cancel), answer));
  expect(answer.text).not.toContain('"result"');
});

test('two people write the notes on two nodes, and get each version in order', async () => {
  const { client } = await all.user('scribe', 'operator', B.url);
  const [here, there] = [await editor(a), await editor(client)];
  await expect.poll(() => [here.others(), there.others()]).toEqual([['scribe'], ['owner']]);
  for (const line of [1, 2, 3, 4]) await Promise.all([here.write(`a${line} `), there.write(`b${line} `)]);
  const versions = [1, 2, 3, 4, 5, 6, 7, 8];
  await expect.poll(() => [here.versions(), there.versions()]).toEqual([versions, versions]);
  expect(there.text()).toBe(here.text());
  await a.call('workspace.remove', { workspace: 'ops', user: 'scribe' });
  await expect.poll(here.others).toEqual([]);
});

test("an answer is read, awaited, stopped and erased from the other node, which also knows the provider's settings", async () => {
  const first = await answering(a, b);
  first.stream.text('The key is ');
  await first.shows('The key is ');
  const ended = b.call('turn.wait', { turn: first.id, timeoutMs: 100_000 });
  first.stream.text('hunter-2222.');
  await first.shows('The key is hunter-2222.');
  expect(await b.call('turn.stop', { turn: first.id })).toMatchObject({ status: 'stopped' });
  expect(await ended).toMatchObject({ status: 'stopped' });
  await waitFor('the request to end', () => first.stream.request.closed);
  await a.call('recording.eraseText', { workspace: 'ops', text: 'hunter-2222' });
  await expect.poll(() => answerOf(first.turn())).not.toContain('hunter');

  const second = await answering(a, b);
  await b.call('assistant.enable', { workspace: 'ops', enabled: false });
  await expect.poll(second.turn).toMatchObject({ status: 'failed', error: { code: 'no_assistant' } });
  await a.call('assistant.enable', { workspace: 'ops', enabled: true });
});

test("a dead node's answer is labelled, its approval withdrawn and its erasure made, and a starting node spares a live one's work", async () => {
  const session = await shell('assisted');
  const leaky = { session: await shell('leaky') };
  await b.call('run.exec', { ...leaky, command: 'echo hunter-3333' });
  const [doomed, spared] = [await answering(a, b, { session, mode: 'act' }), await answering(b, b)];
  doomed.stream.tool('run_command', { command: 'touch never' });
  doomed.stream.end();
  await expect.poll(() => doomed.turn().parts.at(-1)?.status).toBe('awaiting_approval');
  const file = new TransformStream();
  const writer = file.writable.getWriter();
  const imported = fetch(`${B.url}/api/v1/recordings/file?workspace=ops`, {
    ...{ method: 'POST', duplex: 'half', body: file.readable, headers: { authorization: `Bearer ${all.token}` } },
  });
  await writer.write(Buffer.from('{"version":2,"width":80,"height":24}\n[1,"o","begun"]\n'));
  await expect.poll(() => count('sessions where host_id is null')).toBe(1);

  // The host is held up until the node that would ask it to erase has died.
  box.host.child.kill('SIGSTOP');
  void outcome(a.call('recording.eraseText', { workspace: 'ops', recording: 'leaky', text: 'hunter-3333' }));
  await expect.poll(() => count('errands')).toBe(2);
  await A.kill();
  box.host.child.kill('SIGCONT');
  await A.start();
  await expect.poll(() => doomed.turn().status).toBe('interrupted');
  await expect.poll(() => b.call('approval.list', {})).toEqual([]);
  spared.stream.text('Still here.');
  spared.stream.end();
  await expect.poll(spared.turn).toMatchObject({ status: 'done', parts: [{ text: 'Still here.' }] });
  await writer.close();
  expect((await imported).status).toBe(200);
  await expect.poll(() => count('errands')).toBe(0);
  expect((await b.call('session.view', leaky)).lines.join()).not.toContain('hunter');
  await online(a);
});

test('without Redis, revocations, notes, the recording switch and the ends of answers still cross', async () => {
  const { client, tokenId } = await all.user('leaver', 'operator', B.url);
  const view = await TestView.open(client, 'rights', { take: 'own' });
  const [there, answer] = [await editor(client), await answering(a, b)];
  await a.call('recording.configure', { workspace: 'ops', record: false });
  await statusWhen(b, 'rights', ({ recording }) => recording === 'off');
  await all.redis.kill();

  await a.call('recording.configure', { workspace: 'ops', record: true });
  await statusWhen(b, 'rights', ({ recording }) => recording === 'on');
  await a.call('notes.append', { workspace: 'ops', text: 'Redis is down.' });
  await expect.poll(there.text).toContain('Redis is down.');
  answer.stream.text('By way of Postgres.');
  answer.stream.end();
  await answer.shows('By way of Postgres.');
  await a.call('token.revoke', { id: tokenId });
  await view.reaches('closed');
  await statusWhen(b, 'rights', ({ controller }) => controller === null);
  await all.redis.resume();
  await all.online('box', a);
});

test('without Postgres nobody gets in, and views are cut after the grace period and come back', async () => {
  const view = await TestView.open(b, 'rights', { take: 'own' });
  await all.postgres.stop();
  expect(await outcome(rest(A.url, 'auth.whoami', {}, { token: all.token }))).toBe('unreachable');
  await view.reaches('interrupted');
  expect(view.view.state.error.message).toContain('cannot reach its database');
  await all.postgres.resume();
  await Promise.all([a, b].map(online));
  await view.reaches('live');
  view.type('echo back-$((1 + 1))\r');
  await view.shows('back-2');
});

test('rotated keys are taken up by running nodes, and retiring ends what the earlier ones signed', async () => {
  const path = A.env.PTYLINE_KEYRING;
  const whoami = ({ url }, token) => outcome(rest(url, 'auth.whoami', {}, { token }));
  const keyOf = (token) => JSON.parse(Buffer.from(token.split('.')[0], 'base64url').toString()).kid;
  const before = await a.call('conversation.list', {});
  expect((await A.error(['keyring', 'retire'])).message).toContain('only its first keys');
  const first = readFileSync(path);

  // The shell need not name the keyring of a relay that runs.
  const { id } = await A.json(['keyring', 'rotate'], { env: { PTYLINE_KEYRING: undefined } });
  const token = await waitFor('a token by the new key', async () => {
    const made = await a.call('token.create', {});
    return keyOf(made.token) === id && made.token;
  });
  expect([await whoami(B, token), await whoami(B, all.token)]).toEqual(['ok', 'ok']);
  const { id: turn } = await a.call('turn.ask', { question: 'Sealed anew?' });
  expect(await b.call('turn.wait', { turn })).toMatchObject({ question: 'Sealed anew?', status: 'done' });
  expect(await count(`turns where sealed_words like '%.${id}'`)).toBe(1);

  expect(await B.json(['keyring', 'retire'])).toMatchObject({ retired: 1 });
  await expect.poll(() => Promise.all([A, B].map((node) => whoami(node, all.token)))).not.toContain('ok');
  expect(await rest(B.url, 'conversation.list', {}, { token })).toEqual(expect.arrayContaining(before));
  expect(await rest(A.url, 'audit.verify', {}, { token })).toMatchObject({ ok: true });

  // An older copy of the file takes nothing from a node that is running. Meeting an unknown key makes it look.
  writeFileSync(path, first);
  const unknown = [Buffer.from('{"alg":"EdDSA","kid":"k_1"}').toString('base64url'), ...token.split('.').slice(1)];
  expect(await whoami(A, unknown.join('.'))).toBe('unauthenticated');
  expect([await whoami(A, token), await whoami(A, all.token)]).toEqual(['ok', 'unauthenticated']);
});
