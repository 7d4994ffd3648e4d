import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { Machine, Stack, waitFor } from '../support/stack.ts';
import { auditFromNow, outcome, rest, summary, Wire } from '../support/wire.ts';

let stack;
let count = 0;

beforeAll(async () => {
  const models = await mockModels();
  models.otherwise = '```sh\necho intruding\n```';
  stack = await Stack.onPostgres(models.env);
  stack.onClose(() => models.close());
});
afterAll(() => stack?.close());

/** A new operator who is attached to a new session, and controls it. */
async function controlling(session) {
  const id = session ?? (await stack.session(`shell-${++count}`, ['cat'])).id;
  const user = await stack.user(`oncall-${++count}`, 'operator');
  const wire = await Wire.as(stack, user.token);
  const view = await wire.attach(id, { take: 'free' });
  expect(await wire.type(view, 'before\n')).toBe('written');
  return { id, user, wire, view };
}

const status = (session) => stack.owner.call('session.status', { session });

/** Everything that a `cat` has been sent, once all input so far has reached it. */
async function typed(session) {
  await stack.owner.call('lease.take', { session, force: true });
  await stack.owner.call('session.write', { session, data: 'end\n' });
  return [...new Set((await stack.shows(session, /end\nend/)).filter(Boolean))];
}

describe('someone who does not have control', () => {
  /** Every method that changes a session, with an input that would show if it were obeyed. */
  const CHANGES = {
    'session.write': { data: 'intruding\n' },
    'session.keys': { keys: ['Ctrl-D'] },
    'session.mouse': { action: 'click', row: 0, col: 0 },
    'session.signal': { signal: 'KILL' },
    'run.exec': { command: 'echo intruding' },
    'run.start': { command: 'echo intruding' },
    'run.cancel': {},
    'ssh.input': { offset: 0, data: btoa('intruding\n') },
    'suggestion.insert': { command: 'echo intruding' },
    'suggestion.run': { command: 'echo intruding' },
    'lease.handBack': {},
    'session.resize': { cols: 33, rows: 11 },
    'session.rename': { name: 'renamed' },
    'session.move': { workspace: 'private' },
    'session.restart': {},
    'recording.pause': {},
    'recording.resume': {},
    'invite.create': { control: true },
    'session.stop': {},
    'lease.take': { force: true },
    'lease.grant': { to: 'owner' },
    'lease.deny': { to: 'owner' },
    'lease.release': {},
    'lease.request': {},
  };

  test('is tried with every method that changes a session', () => {
    const changing = Object.entries(METHODS).filter(
      ([name, { changes, permission }]) => changes && permission.startsWith('session:') && name !== 'view.attach',
    );
    expect(Object.keys(CHANGES).sort()).toEqual(changing.map(([name]) => name).sort());
  });

  /** A shell in which the owner has left `cat` running, with the mouse on. */
  async function controllingRun() {
    const { id: session } = await stack.session(`shell-${++count}`);
    const { runId } = await stack.owner.call('run.start', {
      session,
      command: `printf '\\e[?1000h%s\\n' $((6 * 7)); cat`,
    });
    await stack.shows(session, '42');
    await stack.owner.call('lease.release', { session });
    return { ...(await controlling(session)), run: runId };
  }

  async function changesNothing({ id, run, user, wire, view }, methods) {
    const { id: turn } = await wire.call('turn.ask', { question: 'how?', session: id });
    await wire.call('turn.wait', { turn });
    const targetOf = (method) =>
      ['run.cancel', 'ssh.input'].includes(method)
        ? { run }
        : { session: id, ...(method.startsWith('suggestion.') && { turn }) };
    const before = await status(id);
    const audited = await auditFromNow(stack.owner);
    for (const method of methods)
      expect(await outcome(wire.call(method, { ...targetOf(method), ...CHANGES[method] })), method).toMatch(
        /^(forbidden|lease_held)$/,
      );
    for (const epoch of [view.epoch, before.epoch])
      expect(await wire.type({ ...view, epoch }, 'intruding\n')).toBe('not_controller');
    await wire.call('view.update', { channel: view.channel, cols: 33, rows: 11 });
    await wire.attach(id, { take: 'force', cols: 33, rows: 11 });

    expect(await status(id)).toMatchObject({
      name: before.name,
      workspace: 'ops',
      alive: true,
      cols: 80,
      rows: 24,
      epoch: before.epoch,
      requests: [],
    });
    const refusals = async () => (await audited({ outcome: 'refused', session: id })).map(summary).sort();
    await expect
      .poll(refusals)
      .toEqual([...methods, 'session.input', 'lease.take'].map((action) => `${user.name} ${action} refused`).sort());
    expect(await typed(id)).not.toContain('intruding');
  }

  test('changes nothing as an observer, and each attempt is audited', async () => {
    const { id, run } = await controllingRun();
    const user = await stack.user('observer', 'observer');
    const wire = await Wire.as(stack, user.token);
    await changesNothing({ id, run, user, wire, view: await wire.attach(id) }, Object.keys(CHANGES));
  });

  test('changes nothing as a former controller, and each attempt is audited', async () => {
    const former = await controllingRun();
    await former.wire.call('lease.grant', { session: former.id, to: 'owner' });
    await changesNothing(
      former,
      Object.keys(CHANGES).filter((method) => method !== 'lease.request'),
    );
  });
});

describe('a live view is cut with the reason, and its lease is freed, by the time that the call answers', () => {
  test.each([
    [
      'removing the user',
      ({ user }) => ['user.remove', { user: user.name }],
      'token_revoked',
      /the user oncall-\d+ was removed/,
    ],
    ['revoking the token', ({ user }) => ['token.revoke', { id: user.tokenId }], 'token_revoked', /token was revoked/],
    [
      'removing the member',
      ({ user }) => ['workspace.remove', { workspace: 'ops', user: user.name }],
      'forbidden',
      /not a member/,
    ],
    [
      'moving the session',
      ({ id }) => ['session.move', { session: id, workspace: 'private' }],
      'forbidden',
      /not a member/,
    ],
    ['closing the host', () => ['workspace.denyHost', { workspace: 'ops', host: 'box' }], 'forbidden', /not a member/],
  ])('%s', async (_title, act, code, message) => {
    onTestFinished(() => stack.owner.call('workspace.allowHost', { workspace: 'ops', host: 'box' }));
    const scene = await controlling();
    const { id, user, wire, view } = scene;
    await stack.owner.call(...act(scene));

    expect(await status(id)).toMatchObject({ controller: null, views: [], alive: true });
    expect(await wire.ended(view)).toMatchObject({ code, message: expect.stringMatching(message) });
    wire.peer.sendFrame(view.channel, {
      type: 'input',
      epoch: view.epoch,
      writer: 1,
      seq: 1,
      at: wire.peer.toRemoteTime(performance.now()),
      data: Buffer.from('after\n'),
    });
    expect(await outcome(wire.attach(id))).toMatch(/token_revoked|not_found/);
    expect(await outcome(rest(stack.url, 'session.view', { session: id }, user))).toMatch(/token_revoked|not_found/);
    expect(await typed(id)).toEqual(['before', 'end']);
    expect(wire.frames.filter(({ type, data }) => type === 'output' && Buffer.from(data).includes('end'))).toEqual([]);
    expect(
      (await stack.owner.call('audit.list', { session: id, action: 'lease.revoke' })).map(
        ({ details }) => details.from,
      ),
    ).toEqual([user.name]);
  });

  test('removing the host, whose program goes on', async () => {
    const machine = new Machine();
    onTestFinished(() => machine.close());
    await machine.service([
      'host',
      '--url',
      stack.url,
      '--code',
      (await stack.owner.call('host.enroll', { name: 'rig' })).code,
    ]);
    await stack.owner.call('workspace.allowHost', { workspace: 'ops', host: 'rig' });
    const { id, wire, view } = await controlling((await stack.session('remote', ['cat'], { host: 'rig' })).id);

    await stack.owner.call('host.remove', { host: 'rig' });
    expect((await wire.ended(view)).message).toContain('rig was removed');
    expect(await outcome(status(id))).toBe('not_found');
    await expect.poll(() => machine.json(['status', 'remote'])).toMatchObject({ alive: true, controller: null });
  });
});

test('a demoted controller loses the lease and goes on watching, until promoted again', async () => {
  const { id, user, wire, view } = await controlling();
  await stack.owner.call('workspace.add', { workspace: 'ops', user: user.name, role: 'observer' });
  expect(await status(id)).toMatchObject({ controller: null, views: [{ id: view.view }] });
  expect(await wire.type(view, 'demoted\n')).toBe('not_controller');
  expect(wire.events.findLast(({ name }) => name === 'session.changed').data.can).toEqual({
    control: false,
    manage: false,
  });

  await stack.owner.call('workspace.add', { workspace: 'ops', user: user.name, role: 'operator' });
  const { epoch } = await wire.call('lease.take', { session: id, view: view.view });
  expect(await wire.type({ ...view, epoch }, 'promoted\n')).toBe('written');
  expect(await typed(id)).toEqual(['before', 'promoted', 'end']);
});

test('someone promoted while attached is named in the audit log for all that they then do', async () => {
  const { id } = await controlling();
  const user = await stack.user('reviewer', 'observer');
  const wire = await Wire.as(stack, user.token);
  const { view, channel } = await wire.attach(id);
  await stack.owner.call('workspace.add', { workspace: 'ops', user: 'reviewer', role: 'operator' });
  const audited = await auditFromNow(stack.owner);
  await wire.call('lease.request', { session: id, view });
  await wire.call('view.detach', { channel });
  const actions = async () =>
    (await audited({ session: id })).map(summary).filter((row) => !row.includes('session.input'));
  await expect.poll(actions).toEqual(['reviewer lease.request', 'reviewer lease.withdraw', 'reviewer session.detach']);
});

test("revoking one token leaves the same user's other views and lease alone", async () => {
  const { id, user, wire, view } = await controlling();
  const other = await user.client.call('token.create', {});
  const second = await Wire.as(stack, other.token);
  await second.attach(id);
  await user.client.call('token.revoke', { id: other.id });
  expect((await second.closed()).code).toBe('token_revoked');
  expect(await wire.type(view, 'still\n')).toBe('written');
});

test('a waiting request does not outlive the membership', async () => {
  const { id, wire } = await controlling();
  const waiting = await stack.user('waiting', 'operator');
  await waiting.client.call('lease.request', { session: id });
  await stack.owner.call('workspace.remove', { workspace: 'ops', user: 'waiting' });
  expect(await wire.call('lease.release', { session: id })).toMatchObject({ controller: null, requests: [] });
});

test.each([
  ['socket', (user, input) => user.client.call('session.output', input)],
  ['REST', (user, input) => rest(stack.url, 'session.output', input, user)],
])(
  'a read that was waiting on the %s gives nothing that was printed after the revocation',
  async (_transport, read) => {
    const { id, outputBytes } = await stack.session(`quiet-${++count}`, ['cat']);
    const user = await stack.user(`reader-${++count}`, 'observer');
    const reading = outcome(read(user, { session: id, since: outputBytes, waitMs: 20_000 }));
    await rest(stack.url, 'session.view', { session: id, settleMs: 300 }, user);
    await stack.owner.call('workspace.remove', { workspace: 'ops', user: user.name });
    await stack.owner.call('session.write', { session: id, data: 'confidential\n' });
    expect(await reading).toMatch(/forbidden|not_found/);
  },
);

test('a lease that was revoked while its host was away is freed when it returns', async () => {
  const { id, user } = await controlling();
  await stack.host.kill();
  await stack.owner.call('user.remove', { user: user.name });
  await stack.startHost();
  await stack.online();
  await waitFor('the lease to be free', async () => (await status(id)).controller === null);
  expect((await stack.owner.call('audit.list', { session: id, action: 'lease' })).at(-1).action).toBe('lease.revoke');
});

test("removing a workspace's last admin makes an operator its admin, and never an observer", async () => {
  const [lead, observer, operator] = [
    await stack.user('lead'),
    await stack.user('onlooker'),
    await stack.user('deputy'),
  ];
  await lead.client.call('workspace.create', { name: 'orphaned' });
  await lead.client.call('workspace.add', { workspace: 'orphaned', user: observer.name, role: 'observer' });
  await lead.client.call('workspace.add', { workspace: 'orphaned', user: operator.name, role: 'operator' });
  await stack.owner.call('user.remove', { user: 'lead' });
  const workspace = (await operator.client.call('workspace.list', {})).find(({ name }) => name === 'orphaned');
  expect(workspace).toMatchObject({
    role: 'admin',
    members: [
      { name: 'deputy', role: 'admin' },
      { name: 'onlooker', role: 'observer' },
    ],
  });
});
