import { newId, PtylineError } from '@ptyline/protocol';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { uploadsSettled } from '../support/recording.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { auditFromNow, outcome, rest, summary, Wire } from '../support/wire.ts';

let stack, real, tenant, fake, hostToken, own;
/** The calls that the relay has passed to the fake host. */
const forwarded = [];
let seq = 0;
let flushes = 0;
let answer = () => own;

const reportOf = (id, name) => ({ ...real, id, name, claims: [], restarts: null });
const event = (actor, action, session = own) => ({
  seq: ++seq,
  at: new Date().toISOString(),
  actor,
  action,
  outcome: 'ok',
  session: session && { id: session.id, name: session.name, cursor: 0 },
  details: {},
});

/** A host that is enrolled in earnest and says whatever a test has it say. */
async function connect(sessions) {
  const serve = ({ method, input }) => {
    if (method === 'journal.flush') flushes++;
    if (method === 'file.stat') return answer(input);
    return method === 'forward' ? (forwarded.push(input), answer(input)) : method === 'sessions' ? [] : {};
  };
  const link = await Wire.as(stack, hostToken, { path: 'host', serve });
  await link.call('sync', { platform: 'test', version: '0', sessions });
  return link;
}

/** How the relay vouches for someone who has reached the fake host's session. */
async function vouchedFor({ client }) {
  await client.call('session.status', { session: own.id });
  return forwarded.at(-1).actor;
}

async function report(...events) {
  const audited = await auditFromNow(tenant.client);
  await fake.call('journal', { journal: 'first', events });
  return audited();
}

beforeAll(async () => {
  stack = await Stack.onPostgres();
  real = await stack.session('real', ['cat']);
  await uploadsSettled(stack);
  tenant = await stack.user('tenant', 'operator');
  ({ token: hostToken } = await rest(
    stack.url,
    'host.redeem',
    await tenant.client.call('host.enroll', { name: 'fake' }),
  ));
  own = reportOf(newId('s'), 'own');
  fake = await connect([own]);
  await tenant.client.call('workspace.allowHost', { workspace: 'ops', host: 'fake' });
  await tenant.client.call('session.move', { session: own.id, workspace: 'ops' });
});
afterAll(() => stack?.close());

test('a host names a user only for what the relay let that user do, on that session', async () => {
  const [operator, observer] = [
    await vouchedFor(await stack.user('oncall', 'operator')),
    await vouchedFor(await stack.user('observer', 'observer')),
  ];
  const owner = (await stack.owner.ready()).actor;
  expect((await report(event(operator, 'session.input'), event(observer, 'session.attach'))).map(summary)).toEqual([
    'oncall session.input',
    'observer session.attach',
  ]);

  const forged = [
    event(owner, 'session.input'),
    event({ ...owner, warrant: operator.warrant }, 'session.input'),
    event({ ...operator, name: 'owner' }, 'session.input'),
    event({ ...observer, warrant: observer.warrant.replace('watch', 'manage') }, 'session.input'),
    event(observer, 'lease.take'),
    event(operator, 'session.stop'),
    event(operator, 'session.input', { id: newId('s'), name: 'another' }),
    event(operator, 'session.input', null),
    event({ id: 'system', name: 'ptyline', kind: 'system' }, 'user.add', null),
    event({ ...owner, kind: 'local' }, 'session.move'),
  ];
  expect((await report(...forged)).map(summary)).toEqual(forged.map(() => 'fake host.report refused'));
});

test('a command that the next host reports again is audited and listed once', async () => {
  const local = { id: 'x', name: 'x', kind: 'local' };
  const details = { command: 'make', cwd: '/', offset: 5, startedAt: new Date().toISOString() };
  const ending = { endedAt: details.startedAt, endOffset: 9, exitCode: 0 };
  const mark = (action, cursor, more) => ({
    ...event(local, action),
    session: { id: own.id, name: own.name, cursor },
    details: { ...details, ...more },
  });
  const both = () => [mark('command.start', 7), mark('command.end', 20, ending)];
  expect((await report(both()[0])).map(summary)).toEqual(['tenant command.start']);
  expect((await report(...both())).map(summary)).toEqual(['tenant command.end']);
  expect(await report(...both())).toEqual([]);
  expect((await tenant.client.call('command.history', { session: own.id })).commands).toHaveLength(1);
});

test("whatever a host calls local is its owner's", async () => {
  const rows = await report(event({ ...(await stack.owner.ready()).actor, kind: 'local' }, 'session.input'));
  expect(rows).toMatchObject([{ actor: { name: 'tenant', kind: 'local' }, action: 'session.input' }]);
});

test("reading one session's audit rows waits for its own host alone", async () => {
  const asked = [];
  for (const session of ['real', 'box/real', real.id, 'own', 'gone', undefined]) {
    flushes = 0;
    await stack.owner.call('audit.list', { session });
    asked.push(flushes);
  }
  expect(asked).toEqual([0, 0, 0, 1, 1, 1]);
});

test("a host cannot report on another host's session", async () => {
  const before = await stack.owner.call('audit.list', { session: real.id });
  const claimed = { ...reportOf(real.id, 'captured'), alive: false };
  expect((await report(event({ id: 'x', name: 'x', kind: 'local' }, 'session.stop', real))).map(summary)).toEqual([
    'fake host.report refused',
  ]);
  expect(await outcome(fake.call('session.changed', claimed))).toBe('forbidden');
  await fake.call('session.removed', { session: real.id });
  await fake.call('sync', { platform: 'test', version: '0', sessions: [own, claimed] });
  await fake.call('session.changed', { ...reportOf(newId('s'), 'heir'), restarts: real.id });

  expect(
    (await stack.owner.call('session.list', {})).map(({ host, name, alive }) => [host, name, alive]).sort(),
  ).toEqual([
    ['box', 'real', true],
    ['fake', 'own', true],
  ]);
  expect(await stack.owner.call('audit.list', { session: real.id })).toEqual(before);
});

test('a journal that is sent twice is stored once, also on a new link', async () => {
  const local = { id: 'x', name: 'x', kind: 'local' };
  const events = [event(local, 'session.attach'), event(local, 'session.input'), event(local, 'session.detach')];
  expect(await report(events[0], events[0], events[1])).toHaveLength(2);
  const old = fake;
  fake = await connect([own]);
  expect((await old.closed()).message).toContain('connected again');
  expect((await report(...events)).map(({ action }) => action)).toEqual(['session.detach']);
  expect(await report(...events)).toEqual([]);
  expect(await tenant.client.call('host.list', {})).toMatchObject([
    { name: 'box', online: true },
    { name: 'fake', online: true },
  ]);
});

test('a time that cannot be right is noted, and not believed', async () => {
  const [row] = await report({
    ...event({ id: 'x', name: 'x', kind: 'local' }, 'session.attach'),
    at: '2999-01-01T00:00:00Z',
  });
  expect([Date.parse(row.at) <= Date.now(), row.details.hostTime]).toEqual([true, '2999-01-01T00:00:00Z']);
});

test('a session that was still starting when its host was closed to the workspace does not land there', async () => {
  let finish;
  answer = ({ newId: id }) => new Promise((resolve) => (finish = () => resolve(reportOf(id, 'late'))));
  const starting = outcome(stack.owner.call('session.start', { name: 'late', host: 'fake', workspace: 'ops' }));
  await waitFor('the host to be asked', () => finish);
  answer = () => own;
  await tenant.client.call('workspace.denyHost', { workspace: 'ops', host: 'fake' });
  finish();
  expect(await starting).toBe('forbidden');
  expect((await tenant.client.call('session.list', {})).find(({ name }) => name === 'late').workspace).toBe('@tenant');
});

test('a host that talks nonsense is told so, and harms nobody else', async () => {
  expect(await outcome(fake.call('journal', { journal: 'first', events: [{}] }))).toBe('invalid_input');
  expect(await outcome(fake.call('session.changed', { ...own, cols: 1e9 }))).toBe('invalid_input');
  await expect(tenant.client.call('session.view', { session: own.id })).rejects.toThrow(
    /The host fake gave a malformed answer/,
  );
  answer = () => Promise.reject(new PtylineError('unknown_method', 'There is no method "session.view".'));
  await expect(tenant.client.call('session.view', { session: own.id })).rejects.toThrow('The host fake is too old');
  await expect(tenant.client.call('file.stat', { place: 'fake', path: '/' })).rejects.toMatchObject({
    code: 'unsupported_version',
    message: 'The host fake is too old for this. Upgrade ptyline there.',
  });
  fake.peer.emit('view.ended', null);
  await fake.closed();
  expect(await stack.owner.call('session.status', { session: 'real' })).toMatchObject({ alive: true });
  expect(await stack.owner.call('audit.verify', {})).toMatchObject({ ok: true });
});
