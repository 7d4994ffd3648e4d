import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { agentAtWork } from '../support/agent.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { TestView } from '../support/view.ts';
import { auditFromNow, outcome, rest, summary } from '../support/wire.ts';

let stack, operator;

beforeAll(async () => {
  stack = await Stack.start();
  operator = await stack.user('operator', 'operator');
});
afterAll(() => stack?.close());

const scene = (...args) => agentAtWork(stack, ...args);
const approve = ({ approvalId }, more, by = stack.owner) => by.call('approval.approve', { id: approvalId, ...more });
const pendingFor = async ({ name }) =>
  (await stack.owner.call('approval.list', {})).filter(({ agent }) => agent === name);

describe('an approval', () => {
  test('shows the exact act, is joined by a repeat, and covers one run', async () => {
    const agent = await scene();
    const audited = await auditFromNow(stack.owner);
    const command = 'echo "$WORD" >> count # \\xa0\u200b\u202e\u00a0';
    const args = ['run', '-s', agent.session, '--env', 'WORD=unlogged', '--', command];
    const asked = await stack.json(args, agent);
    expect(asked).toMatchObject({ status: 'awaiting_approval', exitCode: null });
    expect((await agent.run(command, { env: { WORD: 'unlogged' } })).runId).toBe(asked.runId);
    expect(await pendingFor(agent)).toMatchObject([
      { command, host: 'box', cwd: agent.directory, env: { WORD: 'unlogged' } },
    ]);
    const shown = await stack.ok(['approvals']);
    for (const part of ['# \\\\xa0\\u200b\\u202e\\xa0', 'WORD=unlogged', agent.directory, 'box'])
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

describe('a repeat does nothing twice', () => {
  const setPolicy = ({ name }, policy) => stack.owner.call('agent.policy', { agent: name, workspace: 'ops', policy });

  test('after the agent has ceased to need approval', async () => {
    const agent = await scene();
    const repeat = (key) => agent.run('echo x >> count', {}, { key });
    const start = () => agent.client.call('session.start', { command: ['cat'] }, { key: 'start' });
    const asked = await repeat('first');
    const { handle } = await start().catch((error) => error);
    await stack.owner.call('lease.grant', { session: agent.session, to: agent.name });
    expect(await repeat('second')).toMatchObject({ runId: asked.runId, status: 'awaiting_approval' });
    await approve(asked);
    const { sessionId } = await approve({ approvalId: handle });
    await agent.result(asked);
    await setPolicy(agent, 'auto');
    for (const key of ['first', 'second'])
      expect(await repeat(key)).toMatchObject({ runId: asked.runId, status: 'done' });
    expect([(await start()).id, (await start()).id]).toEqual([sessionId, sessionId]);
    expect(agent.file('count')).toBe('x\n');
  });

  test('after it has come to need it', async () => {
    const agent = await scene('auto');
    const repeat = () => agent.run('echo x >> count', {}, { key: 'once' });
    const start = () => agent.client.call('session.start', { command: ['cat'] }, { key: 'once' });
    const [{ runId }, { id }] = [await agent.result(await repeat()), await start()];
    await setPolicy(agent, 'ask');
    expect([(await repeat()).runId, (await start()).id]).toEqual([runId, id]);
    expect(await outcome(agent.run('echo y >> count', {}, { key: 'once' }))).toBe('conflict');
    expect([await pendingFor(agent), agent.file('count')]).toEqual([[], 'x\n']);
  });
});

test('a start hears once that it was denied, asks nobody for a name in use, and shows what it replaces', async () => {
  const agent = await scene();
  const start = (more) =>
    agent.client.call('session.start', { name: 'place', command: ['cat'], ...more }).catch((error) => error);
  await stack.owner.call('approval.deny', { id: (await start()).handle, reason: 'Not today.' });
  expect(await start()).toMatchObject({ code: 'denied', message: 'owner denied it: Not today.' });
  await approve({ approvalId: (await start()).handle }, { remember: true });
  const { id } = await start();
  expect((await start({ command: ['sh'] })).code).toBe('conflict');
  expect((await start({ replace: true })).code).toBe('awaiting_approval');
  expect(await pendingFor(agent)).toMatchObject([{ kind: 'replace', session: 'place' }]);
  expect((await stack.owner.call('session.status', { session: 'place' })).id).toBe(id);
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
