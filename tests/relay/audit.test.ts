import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { uploadsSettled } from '../support/recording.ts';
import { Stack } from '../support/stack.ts';
import { auditFromNow, codeOf, outcome, rest, summary, Wire } from '../support/wire.ts';

const PASSWORD = 'a long test password';

let stack, oncall, observer;

beforeAll(async () => {
  stack = await Stack.start();
  [oncall, observer] = [await stack.user('oncall', 'operator'), await stack.user('observer', 'observer')];
});
afterAll(() => stack?.close());

describe('each event is recorded once, under the name of whoever did it', () => {
  test('from the first row: the owner, their login, enrolment and the first workspace', async () => {
    const rows = await stack.owner.call('audit.list', { before: 9 });
    expect(rows.map((row) => `${row.id} ${summary(row)}`)).toEqual(
      [
        'user.add',
        'auth.login',
        'auth.link',
        'token.create',
        'host.enroll',
        'host.redeem',
        'workspace.create',
        'workspace.allowHost',
      ].map((action, index) => `${index + 1} owner ${action}`),
    );
  });

  test('logins, tokens and membership', async () => {
    const audited = await auditFromNow(stack.owner);
    const { link } = await stack.owner.call('user.add', { name: 'reviewer', workspace: 'ops' });
    await rest(stack.url, 'auth.redeem', { code: codeOf(link), password: PASSWORD });
    await outcome(rest(stack.url, 'auth.login', { name: 'reviewer', password: 'wrong' }));
    const login = await rest(stack.url, 'auth.login', { name: 'reviewer', password: PASSWORD });
    const { id } = await rest(stack.url, 'token.create', { label: 'deploy' }, login);
    await rest(stack.url, 'token.revoke', { id }, login);
    await rest(stack.url, 'auth.logout', {}, login);
    await stack.owner.call('workspace.add', { workspace: 'ops', user: 'reviewer', role: 'admin' });
    await stack.owner.call('workspace.remove', { workspace: 'ops', user: 'reviewer' });
    await stack.owner.call('user.remove', { user: 'reviewer' });
    expect((await audited()).map((row) => [summary(row), row.actor.kind, row.details])).toMatchObject([
      ['owner user.add', 'user', { name: 'reviewer', admin: false }],
      ['owner workspace.add', 'user', { user: 'reviewer', role: 'observer' }],
      ['reviewer auth.redeem', 'user', { kind: 'invitation' }],
      ['reviewer auth.login refused', 'anonymous', { code: 'unauthenticated', address: '127.0.0.1' }],
      ['reviewer auth.login', 'user', { address: '127.0.0.1' }],
      ['reviewer token.create', 'user', { id, label: 'deploy' }],
      ['reviewer token.revoke', 'user', { id }],
      ['reviewer auth.logout', 'user', {}],
      ['owner workspace.add', 'user', { user: 'reviewer', role: 'admin' }],
      ['owner workspace.remove', 'user', { user: 'reviewer' }],
      ['owner user.remove', 'user', { name: 'reviewer' }],
    ]);
  });

  test("a session's life: start, attach, every lease change, typing, detach and stop", async () => {
    const { id: session } = await stack.session('incident', ['cat']);
    const wire = await Wire.as(stack, oncall.token);
    const view = await wire.attach(session, { take: 'free' });
    await wire.type(view, 'five\n');
    await stack.owner.call('audit.list', {});
    for (const [client, method, input] of [
      [stack.owner, 'lease.request'],
      [wire, 'lease.deny', { to: 'owner' }],
      [stack.owner, 'lease.request'],
      [stack.owner, 'lease.release'],
      [wire, 'lease.grant', { to: 'owner' }],
      [stack.owner, 'session.write', { data: 'ab' }],
      [stack.owner, 'lease.release'],
      [wire, 'lease.take'],
      [stack.owner, 'lease.take', { force: true }],
      [wire, 'view.detach', { channel: view.channel }],
      [stack.owner, 'session.rename', { name: 'resolved' }],
      [stack.owner, 'session.stop'],
    ])
      await client.call(method, { session, ...input });

    const rows = await stack.owner.call('audit.list', { session });
    expect(rows.filter(({ actor }) => actor.kind !== 'system').map(summary)).toEqual([
      'owner session.start',
      'oncall session.attach',
      'oncall lease.take',
      'oncall session.input',
      'owner lease.request',
      'oncall lease.deny',
      'owner lease.request',
      'owner lease.withdraw',
      'oncall lease.grant',
      'owner session.input',
      'owner lease.release',
      'oncall lease.take',
      'owner lease.force',
      'oncall session.detach',
      'owner session.rename',
      'owner session.stop',
    ]);
    expect(rows.filter(({ action }) => action === 'session.input').map(({ details }) => details)).toMatchObject([
      { bytes: 5, since: expect.any(String) },
      { bytes: 2 },
    ]);
    expect(new Set(rows.map(({ host, workspace }) => `${host} ${workspace}`))).toEqual(new Set(['box ops']));
  });

  test('what was done on the local socket while the relay was down', async () => {
    await stack.relay.kill();
    const local = await stack.localClient();
    await local.call('session.start', { name: 'unseen', command: ['cat'] });
    await local.call('session.write', { session: 'unseen', data: 'abc' });
    await local.call('session.stop', { session: 'unseen' });
    await stack.startRelay();
    await stack.online();
    await expect
      .poll(async () =>
        (await stack.owner.call('audit.list', { session: 'unseen', actor: 'owner' })).map(
          ({ actor, action }) => `${actor.kind} ${action}`,
        ),
      )
      .toEqual(['local session.start', 'local lease.take', 'local session.input', 'local session.stop']);
    await expect
      .poll(() => Promise.all([oncall, observer].map(({ client }) => outcome(client.ready()))))
      .toEqual(['ok', 'ok']);
  });

  test('a refusal over a workspace that is not the first thing that a call names', async () => {
    const { id } = await stack.session('staying', ['cat']);
    await oncall.client.call('workspace.create', { name: 'closed' });
    expect(await outcome(stack.owner.call('session.move', { session: id, workspace: 'closed' }))).toBe('not_found');
    expect(await outcome(stack.owner.call('workspace.allowHost', { host: 'box', workspace: 'closed' }))).toBe(
      'not_found',
    );
    expect(await outcome(stack.owner.call('user.add', { name: 'planted', workspace: 'closed' }))).toBe('not_found');
    expect(
      (await stack.owner.call('audit.list', { outcome: 'refused', actor: 'owner' })).map(({ action }) => action),
    ).toEqual(['session.move', 'workspace.allowHost', 'user.add']);
  });
});

describe('reading', () => {
  const list = (filter) => stack.owner.call('audit.list', filter);

  test('filters by session under any of its names, actor, action, outcome and time, and pages backwards', async () => {
    const all = await list({ limit: 1000 });
    const { sessionId, at } = all.find(({ session }) => session === 'resolved');
    for (const [filter, matches] of [
      [{ session: 'resolved' }, (row) => row.sessionId === sessionId],
      [{ session: 'incident' }, (row) => row.sessionId === sessionId],
      [{ session: 'box/resolved' }, (row) => row.sessionId === sessionId],
      [{ actor: 'oncall' }, (row) => row.actor.name === 'oncall'],
      [{ actor: 'OnCall' }, (row) => row.actor.name === 'oncall'],
      [{ action: 'lease' }, (row) => row.action.startsWith('lease.')],
      [{ action: 'lease.take', actor: 'oncall' }, (row) => summary(row) === 'oncall lease.take'],
      [{ outcome: 'refused' }, (row) => row.outcome === 'refused'],
      [{ since: at }, (row) => row.at >= at],
      [{ since: '0000-01-01T00:00:00Z' }, () => true],
      [{ before: 12, limit: 3 }, (row) => row.id >= 9 && row.id < 12],
    ]) {
      expect(all.filter(matches)).not.toEqual([]);
      // A recording's rows come whenever its host uploads.
      const listed = await list({ before: all.at(-1).id + 1, ...filter });
      expect(listed, JSON.stringify(filter)).toEqual(all.filter(matches));
    }
    for (const filter of [
      { action: 'leas' },
      { action: '%' },
      { session: 'other/resolved' },
      { since: '9999-12-31T23:59:59-12:00' },
    ])
      expect(await list(filter)).toEqual([]);
  });

  test('gives members their workspace, everyone what concerns them, and a relay admin no session', async () => {
    await stack.session('diary', ['cat'], { workspace: 'private' });
    const [stranger, admin] = [await stack.user('stranger'), await stack.user('relay-admin', null, { admin: true })];
    await outcome(stranger.client.call('session.view', { session: 'staying' }));
    const seenBy = ({ client }) => client.call('audit.list', { limit: 1000 });

    expect((await seenBy(stranger)).map(summary)).toEqual(['owner user.add', 'owner token.create']);
    const member = await seenBy(observer);
    expect(
      member.filter(({ workspace }) => workspace !== 'ops').map(({ details }) => details.name ?? details.user),
    ).toEqual(['observer', 'observer']);
    expect(member.map(summary)).toEqual(
      expect.arrayContaining(['oncall session.input', 'stranger session.view refused']),
    );
    const administered = await seenBy(admin);
    expect(administered.filter(({ session }) => session)).toEqual([]);
    expect(administered.map(summary)).toEqual(
      expect.arrayContaining(['reviewer auth.login refused', 'owner host.enroll']),
    );

    await stack.owner.call('recording.describe', { recording: 'diary' });
    await stack.owner.call('session.move', { session: 'diary', workspace: 'ops' });
    expect((await observer.client.call('audit.list', { session: 'diary' })).map(summary).sort()).toEqual([
      'owner session.move',
      'owner session.start',
      'ptyline recording.start',
    ]);
  });
});

describe('an idempotency key', () => {
  test('makes a change once on any transport, for its own caller and input', async () => {
    const audited = await auditFromNow(stack.owner);
    const create = (name, { token }) =>
      rest(stack.url, 'workspace.create', { name }, { token, headers: { 'idempotency-key': 'create' } });
    const [first, ...repeats] = await Promise.all([
      create('once', oncall),
      create('once', oncall),
      oncall.client.call('workspace.create', { name: 'once' }, { key: 'create' }),
    ]);
    expect([...repeats, await create('once', oncall)]).toEqual([first, first, first]);
    await expect(create('other', oncall)).rejects.toThrow('used with other input');
    expect(await create('theirs', observer)).toMatchObject({ name: 'theirs' });
    expect((await audited()).map(summary)).toEqual(['oncall workspace.create', 'observer workspace.create']);
  });

  test('never gives a secret twice', async () => {
    await oncall.client.call('token.create', { label: 'keyed' }, { key: 'token' });
    await expect(oncall.client.call('token.create', { label: 'keyed' }, { key: 'token' })).rejects.toThrow(
      'done already',
    );
    expect((await oncall.client.call('token.list', {})).filter(({ label }) => label === 'keyed')).toHaveLength(1);
  });

  test('starts and types once, at the host', async () => {
    const start = () =>
      oncall.client.call('session.start', { host: 'box', workspace: 'ops', command: ['cat'] }, { key: 'start' });
    const { id } = await start();
    expect((await start()).id).toBe(id);
    for (const [data, key] of [
      ['a', 'first'],
      ['a', 'first'],
      ['b', 'second'],
    ])
      await oncall.client.call('session.write', { session: id, data }, { key });
    expect((await stack.shows(id, 'b'))[0]).toBe('ab');
  });
});

test('the chain covers all of that', async () => {
  await uploadsSettled(stack);
  const [{ id }] = await stack.owner.call('audit.list', { limit: 1 });
  expect(await stack.owner.call('audit.verify', {})).toMatchObject({ ok: true, rows: id });
});
