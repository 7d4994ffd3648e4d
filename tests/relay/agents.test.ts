import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BASH, Stack, waitFor } from '../support/stack.ts';
import { statusWhen, TestView } from '../support/view.ts';
import { auditFromNow, outcome, rest, summary, Wire } from '../support/wire.ts';

let stack, operator;
let count = 0;

beforeAll(async () => {
  stack = await Stack.start();
  operator = await stack.user('operator', 'operator');
});
afterAll(() => stack?.close());

/** A new agent, and a shell of the owner's for it to work in. */
async function scene(policy = 'ask', user = stack.owner) {
  const name = `agent-${++count}`;
  const directory = join(stack.directory, name);
  mkdirSync(directory);
  const { token } = await user.call('agent.create', { name, workspace: 'ops', policy });
  const { id: session } = await stack.session(`shell-${count}`, BASH, { cwd: directory });
  await stack.owner.call('session.wait', { session, prompt: true });
  const client = await stack.client(token);
  return {
    name,
    token,
    session,
    directory,
    client,
    env: { PTYLINE_URL: stack.url, PTYLINE_TOKEN: token },
    run: (command, more, options) => client.call('run.start', { session, command, ...more }, options),
    result: ({ runId }) => client.insist('run.wait', { run: runId, untilInput: false }),
    file: (path) => (existsSync(join(directory, path)) ? readFileSync(join(directory, path), 'utf8') : null),
    person: (command) => stack.owner.call('run.exec', { session, command }),
  };
}

const approve = ({ approvalId }, more, by = stack.owner) => by.call('approval.approve', { id: approvalId, ...more });
const pendingFor = async ({ name }) =>
  (await stack.owner.call('approval.list', {})).filter(({ agent }) => agent === name);

describe('an approval', () => {
  test('shows the exact act, is joined by a repeat, and covers one run', async () => {
    const agent = await scene();
    const audited = await auditFromNow(stack.owner);
    const command = 'echo "$WORD" >> count # \u200b\u202e\u00a0';
    const args = ['run', '-s', agent.session, '--env', 'WORD=unlogged', '--', command];
    const asked = await stack.json(args, agent);
    expect(asked).toMatchObject({ status: 'awaiting_approval', exitCode: null });
    expect((await agent.run(command, { env: { WORD: 'unlogged' } })).runId).toBe(asked.runId);
    expect(await pendingFor(agent)).toMatchObject([
      { command, host: 'box', cwd: agent.directory, env: { WORD: 'unlogged' } },
    ]);
    const shown = await stack.ok(['approvals']);
    for (const part of ['# \\u200b\\u202e\\xa0', 'WORD=unlogged', agent.directory, 'box'])
      expect(shown).toContain(part);
    expect(agent.file('count')).toBeNull();

    await stack.ok(['approve', asked.approvalId], operator);
    expect(await agent.result(asked)).toMatchObject({ status: 'done', exitCode: 0, actor: { name: agent.name } });
    expect(await outcome(approve(asked))).toBe('conflict');
    expect((await agent.run(command, { env: { WORD: 'unlogged' } })).status).toBe('awaiting_approval');
    expect(agent.file('count')).toBe('unlogged\n');
    const rows = await audited();
    expect(rows.map(summary)).toEqual(
      expect.arrayContaining([
        `${agent.name} approval.request`,
        'operator approval.approve',
        'operator lease.lend',
        `${agent.name} command.end`,
        'ptyline lease.return',
      ]),
    );
    expect(JSON.stringify(rows)).not.toContain('unlogged');
  });

  test('answered twice at once runs once, and its key never asks again', async () => {
    const agent = await scene();
    const asked = await agent.run('echo x >> count', {}, { key: 'once' });
    const answers = await Promise.all([approve(asked), approve(asked, {}, operator.client)].map(outcome));
    expect(answers.filter((answer) => answer === 'ok')).toHaveLength(1);
    await agent.result(asked);
    expect(await agent.run('echo x >> count', {}, { key: 'once' })).toMatchObject({
      runId: asked.runId,
      status: 'done',
    });
    expect(await outcome(agent.run('echo y', {}, { key: 'once' }))).toBe('conflict');
    expect(agent.file('count')).toBe('x\n');
  });

  test('that is denied gives its reason to the agent that waits', async () => {
    const agent = await scene();
    const exec = stack.spawn(['exec', '-s', agent.session, '--', 'touch denied'], agent);
    const [{ id }] = await waitFor(
      'the request',
      async () => (await pendingFor(agent)).length > 0 && pendingFor(agent),
    );
    await stack.ok(['deny', id, '--reason', 'Not on this host.']);
    expect(await exec.done).toBe(125);
    expect(exec.stderr).toContain('Not on this host.');
    expect(agent.file('denied')).toBeNull();
  });

  test('stays pending while the shell has moved, is busy, or is under another person', async () => {
    const agent = await scene();
    const asked = await agent.run('touch here');
    await agent.person('cd ..');
    await expect(approve(asked)).rejects.toThrow(`would now run in ${stack.directory}`);
    await agent.person(`cd ${agent.directory}`);
    await expect(approve(asked, {}, operator.client)).rejects.toThrow('owner has control');
    await stack.owner.call('session.write', { session: agent.session, data: 'half' });
    await stack.shows(agent.session, '$ half');
    expect(await outcome(approve(asked))).toBe('terminal_busy');
    await stack.owner.call('session.keys', { session: agent.session, keys: ['Ctrl-C'] });
    await stack.shows(agent.session, /half\^C\n\$/);
    await approve(asked);
    expect((await agent.result(asked)).exitCode).toBe(0);
    expect(agent.file('here')).toBe('');
  });

  test('that is remembered covers the same command in the same place, until it is withdrawn', async () => {
    const [agent, other] = [await scene(), await scene()];
    const first = await agent.run('echo x >> count');
    await approve(first, { remember: true });
    await agent.result(first);
    const again = await agent.client.call('run.exec', { session: agent.session, command: 'echo x >> count' });
    expect(again).toMatchObject({ status: 'done', approvalId: null });
    const variants = [
      () => agent.run('echo x >> count; id'),
      () => agent.run('echo x'),
      () => agent.run('echo x >> count', { cwd: '..' }),
      () => agent.run('echo x >> count', { env: { PATH: '.' } }),
      () => agent.run('echo x >> count', { session: other.session }),
      () => other.run('echo x >> count', { session: agent.session }),
    ];
    for (const variant of variants) expect((await variant()).status, String(variant)).toBe('awaiting_approval');

    const rules = await stack.json(['approvals', 'remembered']);
    expect(rules).toMatchObject([{ agent: agent.name, command: 'echo x >> count', cwd: agent.directory, host: 'box' }]);
    await stack.ok(['approvals', 'forget', rules[0].id]);
    expect((await agent.run('echo x >> count')).status).toBe('awaiting_approval');
    expect(agent.file('count')).toBe('x\nx\n');
  });

  test('is needed to start a session, which is then the agent’s and its user’s', async () => {
    const agent = await scene('ask', operator.client);
    const args = ['start', '-s', 'started', '--', 'cat'];
    const { code, handle, message } = await stack.error(args, agent);
    expect([code, message]).toEqual(['awaiting_approval', expect.stringContaining(`approvals wait ${handle}`)]);
    expect((await stack.error(args, agent)).handle).toBe(handle);
    expect(await outcome(stack.owner.call('session.status', { session: 'started' }))).toBe('not_found');
    await approve({ approvalId: handle });
    expect(await stack.json(args, agent)).toMatchObject({ workspace: 'ops', owner: 'operator', can: { manage: true } });

    const watcher = await TestView.open(operator.client, 'started', { take: 'own', cols: 40, rows: 10 });
    expect(watcher.view.session).toMatchObject({ controller: null, cols: 80, rows: 24, can: { manage: true } });
    await operator.client.call('lease.take', { session: 'started' });
    expect(await outcome(agent.client.call('session.stop', { session: 'started' }))).toBe('lease_held');
    await operator.client.call('lease.release', { session: 'started' });
    await agent.client.call('session.stop', { session: 'started' });
    expect(await outcome(agent.client.call('session.stop', { session: agent.session }))).toBe('forbidden');
  });

  test('is withdrawn with its run, its session or its agent', async () => {
    const agent = await scene();
    const cancelled = await agent.run('true');
    expect((await agent.client.call('run.cancel', { run: cancelled.runId })).status).toBe('cancelled');
    await expect(approve(cancelled)).rejects.toThrow('cancelled it');
    const { approvalId: id } = await agent.run('true');
    await stack.owner.call('session.stop', { session: agent.session });
    expect((await agent.client.call('approval.wait', { id })).status).toBe('withdrawn');
    await outcome(agent.client.call('session.start', {}));
    expect(await pendingFor(agent)).toHaveLength(1);
    await stack.ok(['agent', 'revoke', agent.name]);
    expect(await pendingFor(agent)).toEqual([]);
    expect(await outcome(rest(stack.url, 'session.list', {}, agent))).toBe('token_revoked');
  });
});

describe('the lease', () => {
  test("is lent from a person's view, whose size stays and whose next key takes it back", async () => {
    const agent = await scene();
    const person = await TestView.open(stack.owner, agent.session, { take: 'own', cols: 100, rows: 30 });
    const quick = await agent.run('stty size');
    await approve(quick);
    expect((await agent.result(quick)).output.trim()).toBe('30 100');
    await waitFor('the lease to return', () => person.view.controlling);

    const slow = await agent.run('sleep 600');
    await approve(slow);
    await waitFor('the loan', () => person.view.session.controller.lentBy?.name === 'owner');
    const waiting = agent.result(slow);
    person.type('k');
    expect(await waiting).toMatchObject({ status: 'running', takenOverBy: 'owner' });
    await person.shows('sleep 600\nk');
    expect(await outcome(agent.client.call('run.cancel', { run: slow.runId }))).toBe('taken_over');
    await stack.ok(['lease', 'hand-back', '-s', agent.session]);
    expect(await outcome(agent.client.call('session.write', { session: agent.session, data: 'x' }))).toBe('lease_held');
    await agent.client.call('run.cancel', { run: slow.runId });
    expect((await agent.result(slow)).status).toBe('cancelled');
    await waitFor('the lease to return', () => person.view.controlling);
  });

  test('for keys comes from a person, for a period', async () => {
    const agent = await scene();
    const { session, client } = agent;
    expect(await stack.error(['write', '-s', session, 'x'], agent)).toMatchObject({ code: 'lease_held', exit: 1 });
    expect(await statusWhen(stack.owner, session, () => true)).toMatchObject({
      controller: null,
      requests: [{ name: agent.name }],
    });
    await operator.client.call('lease.grant', { session, to: agent.name, forMs: 600_000 });
    expect((await client.call('run.exec', { session, command: 'echo free' })).output.trim()).toBe('free');
    await operator.client.call('lease.grant', { session, to: agent.name, forMs: 100 });
    await statusWhen(stack.owner, session, ({ controller }) => !controller);
    expect(await outcome(client.call('session.write', { session, data: 'x' }))).toBe('lease_held');
  });

  test("is lost with the agent's freedom, and an agent has no more rights than its user", async () => {
    const user = await stack.user('demoted', 'operator');
    const agent = await scene('auto', user.client);
    const { session, client } = agent;
    const controller = async () => (await stack.owner.call('session.status', { session })).controller?.name;
    await client.call('lease.take', { session });
    await stack.ok(['agent', 'policy', agent.name, 'ask'], user);
    expect(await controller()).toBeUndefined();
    await stack.owner.call('lease.grant', { session, to: agent.name });
    await agent.client.call('session.write', { session, data: ' ' });
    await stack.owner.call('workspace.add', { workspace: 'ops', user: 'demoted', role: 'observer' });
    expect(await controller()).toBeUndefined();
    await expect(agent.run('true')).rejects.toThrow('demoted, your user, is an observer');
    await stack.owner.call('workspace.remove', { workspace: 'ops', user: 'demoted' });
    expect(await outcome(client.call('session.view', { session }))).toBe('not_found');
  });
});

test("an agent sees nothing of its user's other workspaces, and its old token ends with a rotation", async () => {
  const agent = await scene('auto');
  await stack.owner.call('session.start', { name: 'secret', host: 'box', command: ['cat'] });
  const seen = await Promise.all(
    ['session.list', 'audit.list', 'workspace.list', 'host.list'].map((method) => agent.client.call(method, {})),
  );
  expect(JSON.stringify(seen)).not.toMatch(/secret|@owner|token\.create/);
  expect(await outcome(Wire.as(stack, agent.token, { path: 'host' }))).toBe('unauthenticated');
  const { token } = await stack.json(['agent', 'rotate', agent.name]);
  await waitFor('the old socket to close', () => agent.client.state.status === 'closed');
  expect(await rest(stack.url, 'auth.whoami', {}, { token })).toMatchObject({
    kind: 'agent',
    admin: false,
    agent: { owner: 'owner', policy: 'auto' },
  });
});

test('an agent that must ask gets no byte into a PTY, by any method or transport', async () => {
  const agent = await scene();
  const { session, token } = agent;
  await agent.person(`printf '\\e[?1000h'`);
  const { runId: run } = await agent.run('true');
  const attempts = {
    'session.start': { command: ['touch', 'started'], cwd: agent.directory },
    'session.restart': { session },
    'session.rename': { session, name: 'renamed' },
    'session.stop': { session },
    'session.write': { session, data: 'touch typed\r' },
    'session.keys': { session, keys: ['Up', 'Enter'] },
    'session.mouse': { session, action: 'click', row: 0, col: 0 },
    'session.signal': { session, signal: 'INT' },
    'session.resize': { session, cols: 20, rows: 5 },
    'run.exec': { session, command: 'touch ran', timeoutMs: 0 },
    'run.start': { session, command: 'touch ran', approval: { runId: run, cwd: agent.directory }, asks: false },
    'run.cancel': { run },
    'lease.take': { session, force: true },
    'lease.request': { session },
    'lease.release': { session },
  };
  const open = Object.entries(METHODS).filter(([, { agents, changes, rest: route }]) => agents && changes && route);
  expect(new Set(Object.keys(attempts))).toEqual(new Set(open.map(([name]) => name)));

  const wire = await Wire.as(stack, token);
  const post = (path, body) =>
    fetch(`${stack.url}${path}`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify(body),
    }).then((response) => response.text());
  const transports = [
    (method, input) => wire.call(method, input),
    (method, input) => rest(stack.url, method, input, { token }),
    (method, input) => post(`/api/v1/call/${method}`, input),
    (method, input) =>
      post('/mcp', {
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name: 'call', arguments: { method, input } },
      }),
  ];
  await stack.owner.call('session.wait', { session, prompt: true });
  const before = await stack.owner.call('session.status', { session });
  const audited = await auditFromNow(stack.owner);
  for (const send of transports) {
    for (const [method, input] of Object.entries(attempts)) await outcome(send(method, input));
    // Its request is the oldest when the lease comes free.
    await agent.client.call('lease.request', { session });
    await stack.owner.call('lease.release', { session });
    for (const take of ['own', 'force'])
      expect(await wire.type(await wire.attach(session, { take }), 'x')).toBe('not_controller');
  }
  const { outputBytes, cols, name } = before;
  expect(await stack.owner.call('session.status', { session })).toMatchObject({
    outputBytes,
    cols,
    name,
    controller: null,
  });
  const rows = (await audited()).map(summary);
  expect(rows.filter((row) => / (session\.(input|signal|start|resize)|command\.\w+)$/.test(row))).toEqual([]);
  expect(rows.filter((row) => row.endsWith('session.write refused'))).toHaveLength(transports.length);
});

// Last, since it leaves the relay with a short patience.
test('a pending approval survives a restart of relay and host, and an unanswered one expires', async () => {
  const agent = await scene();
  const asked = await agent.run('echo "$WORD" >> count', { env: { WORD: 'kept' } });
  const waiting = agent.client.insist('run.wait', { run: asked.runId, timeoutMs: 100_000 });
  await Promise.all([stack.relay.kill(), stack.host.kill()]);
  stack.env.PTYLINE_APPROVAL_TTL = '1s';
  await Promise.all([stack.startRelay(), stack.startHost()]);
  await stack.online();
  await approve(asked);
  expect(await waiting).toMatchObject({ status: 'done', exitCode: 0 });
  expect(agent.file('count')).toBe('kept\n');

  const unanswered = await agent.run('touch late');
  expect(await agent.result(unanswered)).toMatchObject({
    status: 'denied',
    reason: expect.stringContaining('in time'),
  });
  await expect(approve(unanswered)).rejects.toThrow('expired');
  expect(agent.file('late')).toBeNull();
});
