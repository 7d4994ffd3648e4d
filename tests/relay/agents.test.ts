import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { agentAtWork } from '../support/agent.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { statusWhen, TestView } from '../support/view.ts';
import { auditFromNow, outcome, rest, summary, Wire } from '../support/wire.ts';

let stack, operator;

beforeAll(async () => {
  stack = await Stack.start();
  operator = await stack.user('operator', 'operator');
});
afterAll(() => stack?.close());

const scene = (...args) => agentAtWork(stack, ...args);
const approve = ({ approvalId }, more, by = stack.owner) => by.call('approval.approve', { id: approvalId, ...more });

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
  const { id: profile } = await stack.owner.call('ssh.add', {
    ...{ workspace: 'ops', host: 'box', name: 'unapproved' },
    target: new URL(stack.url).host,
  });
  const [kept, made] = ['kept', 'made'].map((name) => `${agent.directory}/${name}`);
  await agent.person('echo kept > kept');
  const attempts = {
    'file.copy': { place: 'box', path: kept, to: made },
    'file.mkdir': { place: 'box', path: made },
    'file.move': { place: 'box', path: kept, to: made },
    'file.remove': { place: 'box', path: kept },
    'file.write': { place: 'box', path: kept, data: 'written', force: true },
    'transfer.upload': { place: 'box', path: made, name: 'made', source: 'made' },
    'ssh.run': { profile, command: 'touch ran', timeoutMs: 0 },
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
    'ssh.input': { run, offset: 0, data: btoa('touch fed\r') },
    'notification.send': { session, text: 'touch told' },
    'notes.append': { workspace: 'ops', text: 'touch noted' },
    'memory.remember': { workspace: 'ops', text: 'touch remembered' },
    'notes.quote': { workspace: 'ops', recording: session, text: 'touch quoted' },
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
  expect([agent.file('kept'), agent.file('made')]).toEqual(['kept\n', null]);
  const rows = (await audited()).map(summary);
  expect(rows.filter((row) => / (file|transfer)\.\w+$/.test(row))).toEqual([]);
  expect(rows.filter((row) => / (session\.(input|signal|start|resize)|command\.\w+)$/.test(row))).toEqual([]);
  expect(rows.filter((row) => row.endsWith('session.write refused'))).toHaveLength(transports.length);
});

test('an agent is not pointed round its relay, and is refused that way', async () => {
  const agent = await scene();
  const args = ['exec', '-s', agent.session, '--', 'touch unapproved'];
  const away = await stack.error(args, { env: { ...agent.env, PTYLINE_URL: 'http://127.0.0.1:1' } });
  expect(away).toMatchObject({ code: 'unreachable', message: expect.not.stringContaining('--local') });
  expect((await stack.error(['--local', ...args], agent)).code).toBe('forbidden');
  expect(agent.file('unapproved')).toBeNull();
});

test("an agent shares no name with a user, and ends no person's command", async () => {
  const agent = await scene('auto');
  await expect(stack.owner.call('user.add', { name: agent.name })).rejects.toThrow('An agent is named');
  const started = await stack.json(['start', '--cwd', agent.name, '--', 'bash', '--norc'], agent);
  expect(started.cwd).toBe(agent.directory);
  const session = started.id;
  await operator.client.call('run.start', { session, command: 'sleep 600' });
  await statusWhen(stack.owner, session, ({ running }) => running);
  await operator.client.call('lease.release', { session });
  await expect(agent.client.call('session.stop', { session })).rejects.toThrow("A command of operator's");
});
