import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Machine, Stack, waitFor } from '../support/stack.ts';
import { auditFromNow, codeOf, outcome, rest, Wire } from '../support/wire.ts';

const PASSWORD = 'a long test password';
/** Credentials that open nothing: what each is told, and whom the audit log names. */
const UNUSABLE = {
  'no token': ['unauthenticated', 'anonymous'],
  'an expired token': ['token_expired', 'colleague'],
  'a revoked token': ['token_revoked', 'colleague'],
  'a refresh token': ['unauthenticated', 'anonymous'],
  "a host's token": ['unauthenticated', 'anonymous'],
};
/** Each user's role in `ops`. `session-owner` started the session, on the host `rig` of `host-owner`. */
const ROLES = {
  stranger: null,
  'relay-admin': null,
  observer: 'observer',
  operator: 'operator',
  'session-owner': 'operator',
  'host-owner': 'operator',
  'workspace-admin': 'admin',
};

const USERS = Object.keys(ROLES);
const MANAGERS = ['session-owner', 'workspace-admin'];
const OPERATORS = [...MANAGERS, 'operator', 'host-owner'];
const MEMBERS = [...OPERATORS, 'observer'];
/** Agents of the relay's owner, who is an admin of everything, by their policy in `ops`. */
const AGENTS = ['observe', 'auto'];
const ANYONE = [...USERS, ...AGENTS, ...Object.keys(UNUSABLE)];
const READERS = [...MEMBERS, ...AGENTS, 'local'];
const TYPISTS = [...OPERATORS, 'auto', 'local'];
const LISTERS = [...USERS, ...AGENTS, 'local'];
const SIZE = { cols: 80, rows: 24 };
const CAST = '{"version": 2, "width": 80, "height": 24}\n[0, "o", "hello"]\n';

let stack, rig, spare, colleague, visitor, target, shell, asker, finished;
const callers = {};
let count = 0;
const fresh = () => `made-${++count}`;

const start = async () =>
  (
    await callers['session-owner'].call('session.start', {
      name: fresh(),
      host: 'rig',
      workspace: 'ops',
      command: ['cat'],
    })
  ).id;
const enrolmentCode = async () => (await callers['host-owner'].call('host.enroll', { name: fresh() })).code;
const loginCode = async () => codeOf((await rest(stack.url, 'auth.link', {}, visitor)).link);
const newUser = async () => (await stack.owner.call('user.add', { name: fresh(), workspace: 'ops' })).name;

async function openHost() {
  const { name } = await rest(stack.url, 'host.redeem', { code: await enrolmentCode() });
  await callers['host-owner'].call('workspace.allowHost', { workspace: 'ops', host: name });
  return name;
}

/** The shared session, with its lease free for a caller who would get that far. */
async function free({ allowed }, session = target) {
  if (allowed) await stack.owner.call('lease.take', { session, force: true });
  if (allowed) await stack.owner.call('lease.release', { session });
  return { session };
}

async function asked({ call, allowed }) {
  await free({ allowed });
  if (allowed) await call('lease.take', { session: target });
  if (allowed) await colleague.client.call('lease.request', { session: target });
  return { session: target, to: 'colleague' };
}

const attachment = () => ({ session: target, channel: ++count, view: fresh(), ...SIZE });

async function ownView({ call, allowed }) {
  const input = attachment();
  if (allowed) await call('view.attach', input);
  return { channel: input.channel, ...SIZE };
}

const disposable = async ({ allowed }) => ({ session: allowed ? await start() : target });
const one = () => ({ session: target });
const typing = (more) => async (caller) => ({ ...(await free(caller)), ...more });

async function command(caller) {
  if (caller.allowed) await stack.owner.call('session.wait', { session: shell, prompt: true });
  return { ...(await free(caller, shell)), command: 'true' };
}

async function takenOver({ call, allowed }) {
  await free({ allowed });
  if (allowed) await callers.auto.call('lease.take', { session: target });
  if (allowed) await call('lease.take', { session: target });
  return { session: target };
}

/** The same one until it is answered. */
async function pending() {
  const start = { name: `asked-${pending.answered}`, host: 'rig', command: ['true', String(pending.answered)] };
  return (await asker.call('session.start', start).catch((error) => error)).handle;
}
pending.answered = 0;

async function answerable({ allowed }) {
  const id = await pending();
  if (allowed) pending.answered++;
  return { id };
}

async function remembered(caller) {
  const rules = () => stack.owner.call('approval.rules', {});
  if ((await rules()).length === 0)
    await stack.owner.call('approval.approve', { ...(await answerable({ ...caller, allowed: true })), remember: true });
  return { id: (await rules())[0].id };
}

const newAgent = async (call) => (await call('agent.create', { name: fresh(), workspace: 'ops' })).id;
const agentOfOperator = async ({ allowed }) => ({
  agent: allowed ? await newAgent(callers.operator.call) : 'bystander',
});

/**
 * Who may call each method, written from the design and never read from the table's `permission`. An allowed call must
 * succeed. With `hides`, someone outside the workspace is told that there is no such thing.
 */
const CASES = {
  'auth.login': { may: ANYONE, input: () => ({ name: 'visitor', password: PASSWORD }) },
  'auth.inspect': { may: ANYONE, input: async () => ({ code: await loginCode() }) },
  'auth.redeem': { may: ANYONE, input: async () => ({ code: await loginCode() }) },
  'auth.refresh': { may: ANYONE, input: () => ({ refreshToken: visitor.refreshToken }) },
  'auth.renew': { may: USERS, input: ({ token }) => ({ token }) },
  'auth.logout': { may: USERS, usesUpToken: true },
  'auth.whoami': { may: LISTERS },
  'auth.link': { may: USERS },
  'auth.password': { may: USERS, input: () => ({ current: PASSWORD, password: PASSWORD }) },
  'user.add': { may: ['relay-admin'], input: () => ({ name: fresh() }) },
  'user.invite': { may: ['relay-admin'], input: () => ({ user: 'colleague' }) },
  'user.list': { may: USERS },
  'user.remove': {
    may: ['relay-admin'],
    input: async ({ allowed }) => ({ user: allowed ? await newUser() : 'colleague' }),
  },
  'token.create': { may: USERS },
  'token.create for another': { may: ['relay-admin'], input: () => ({ user: 'colleague' }) },
  'token.list': { may: USERS },
  'token.revoke': {
    may: USERS,
    input: async ({ call, allowed }) => ({ id: allowed ? (await call('token.create', {})).id : colleague.tokenId }),
  },
  "token.revoke of another's": {
    may: ['relay-admin'],
    input: async ({ allowed }) => ({
      id: allowed ? (await colleague.client.call('token.create', {})).id : colleague.tokenId,
    }),
  },

  'workspace.create': { may: USERS, input: () => ({ name: fresh() }) },
  'workspace.list': { may: [...USERS, ...AGENTS] },
  'workspace.add': {
    may: ['workspace-admin'],
    hides: true,
    input: () => ({ workspace: 'ops', user: 'visitor', role: 'observer' }),
  },
  'workspace.remove': {
    may: ['workspace-admin'],
    hides: true,
    input: async ({ allowed }) => ({ workspace: 'ops', user: allowed ? await newUser() : 'colleague' }),
  },
  'workspace.allowHost': { may: ['host-owner'], input: () => ({ workspace: 'ops', host: 'rig' }) },
  'workspace.denyHost': {
    may: ['host-owner'],
    input: async ({ allowed }) => ({ workspace: 'ops', host: allowed ? await openHost() : 'rig' }),
  },
  'host.enroll': { may: USERS, input: () => ({ name: fresh() }) },
  'host.redeem': { may: ANYONE, input: async () => ({ code: await enrolmentCode() }) },
  'host.list': { may: LISTERS },
  'host.remove': { may: ['host-owner'], input: async ({ allowed }) => ({ host: allowed ? await openHost() : 'rig' }) },
  'host.describe': { may: ['local'] },
  'host.ticket': { may: ['local'], input: () => ({ cwd: '/', env: {} }) },
  'host.join': {
    may: ['local'],
    onSpareHost: true,
    input: async () => ({ url: stack.url, code: await enrolmentCode() }),
  },
  'host.stop': { may: ['local'], onSpareHost: true },

  'session.start': {
    may: TYPISTS,
    hides: true,
    input: ({ name }) => ({
      name: fresh(),
      host: 'rig',
      workspace: name === 'local' ? 'private' : 'ops',
      command: ['true'],
    }),
  },
  'session.start in private': {
    // An agent's own workspace stands in for a private one.
    may: ['host-owner', 'auto', 'local'],
    input: () => ({ name: fresh(), host: 'rig', command: ['true'] }),
  },
  'session.list': { may: LISTERS },
  'session.status': { may: READERS, hides: true, input: one },
  'session.view': { may: READERS, hides: true, input: one },
  'session.output': { may: READERS, hides: true, input: one },
  'session.wait': { may: READERS, hides: true, input: () => ({ session: target, timeoutMs: 0 }) },
  'session.write': { may: TYPISTS, hides: true, input: typing({ data: 'x' }) },
  'session.keys': { may: TYPISTS, hides: true, input: typing({ keys: ['x'] }) },
  'session.mouse': { may: TYPISTS, hides: true, input: typing({ action: 'click', row: 0, col: 0 }) },
  'session.signal': { may: TYPISTS, hides: true, input: typing({ signal: 'WINCH' }) },
  'session.resize': { may: TYPISTS, hides: true, input: typing(SIZE) },
  'session.step': {
    may: ['local'],
    input: () => ({ session: target, agent: 'inner', kind: 'command', phase: 'start', text: 'ls' }),
  },
  'session.rename': { may: [...MANAGERS, 'local'], hides: true, input: () => ({ session: target, name: fresh() }) },
  'session.move': { may: MANAGERS, hides: true, input: () => ({ session: target, workspace: 'ops' }) },
  'session.publish': { may: ['host-owner'], input: () => ({ session: target, host: 'rig' }) },
  'session.restart': { may: [...MANAGERS, 'local'], hides: true, input: disposable },
  'session.stop': { may: [...MANAGERS, 'local'], hides: true, input: disposable },
  'audit.list': { may: LISTERS },
  'audit.verify': { may: ['relay-admin'] },
  'audit.head': { may: ['relay-admin'] },
  'backup.create': { may: ['relay-admin'] },
  'events.watch': { may: LISTERS },

  'lease.request': { may: TYPISTS, hides: true, input: free },
  'lease.take': { may: TYPISTS, hides: true, input: free },
  'lease.take by force': {
    may: [...MANAGERS, 'local'],
    hides: true,
    told: { auto: 'lease_held' },
    input: async () => ({
      session: (await stack.owner.call('lease.take', { session: target, force: true })).id,
      force: true,
    }),
  },
  'lease.grant': { may: [...OPERATORS, 'local'], hides: true, input: asked },
  'lease.deny': { may: [...OPERATORS, 'local'], hides: true, input: asked },
  'lease.handBack': { may: [...OPERATORS, 'local'], hides: true, input: takenOver },
  'lease.release': { may: TYPISTS, hides: true, input: free },
  'view.attach': { may: READERS, hides: true, input: attachment },
  // These name a channel of the caller's own socket. Someone who cannot attach has none, so there is nothing to refuse.
  'view.update': { may: READERS, hides: true, unaudited: true, input: ownView },
  'view.refresh': { may: READERS, hides: true, unaudited: true, input: ownView },
  'view.detach': { may: READERS, hides: true, unaudited: true, input: ownView },

  'run.exec': { may: TYPISTS, hides: true, input: command },
  'run.start': { may: TYPISTS, hides: true, input: command },
  'run.status': { may: READERS, hides: true, input: () => ({ run: finished }) },
  'run.wait': { may: READERS, hides: true, input: () => ({ run: finished }) },
  'run.cancel': { may: TYPISTS, hides: true, input: () => ({ run: finished }) },
  'command.list': { may: READERS, hides: true, input: one },

  'command.history': { may: LISTERS },
  'recording.list': { may: [...USERS, ...AGENTS] },
  ...Object.fromEntries(
    ['describe', 'timeline', 'read', 'text'].map((name) => [
      `recording.${name}`,
      { may: [...MEMBERS, ...AGENTS], hides: true, input: () => ({ recording: target }) },
    ]),
  ),
  'recording.move': {
    may: MANAGERS,
    hides: true,
    input: async ({ allowed }) => ({
      recording: allowed ? (await stack.owner.call('session.stop', { session: await start() })).id : target,
      workspace: 'ops',
    }),
  },

  'recording.pause': { may: [...MANAGERS, 'local'], hides: true, input: one },
  'recording.resume': { may: [...MANAGERS, 'local'], hides: true, input: one },
  'recording.settings': { may: [...MEMBERS, ...AGENTS], hides: true, input: () => ({ workspace: 'ops' }) },
  'recording.configure': { may: ['workspace-admin'], hides: true, input: () => ({ workspace: 'ops', record: true }) },
  'recording.delete': {
    may: ['workspace-admin'],
    hides: true,
    input: async ({ allowed }) => ({
      recording: allowed ? (await stack.owner.call('session.stop', { session: await start() })).id : target,
    }),
  },

  'recording.search': { may: [...USERS, ...AGENTS], input: () => ({ text: 'echo' }) },

  'recording.import': { may: OPERATORS, hides: true, input: () => ({ workspace: 'ops', name: fresh(), cast: CAST }) },
  'recording.export': { may: [...MEMBERS, ...AGENTS], hides: true, input: () => ({ recording: target }) },
  'audit.export': { may: [...USERS, ...AGENTS] },

  'recording.eraseText': {
    may: ['workspace-admin'],
    hides: true,
    input: () => ({ workspace: 'ops', text: 'never printed' }),
  },
  'recording.eraseStretch': {
    may: ['workspace-admin'],
    hides: true,
    input: () => ({ recording: target, from: new Date(0).toISOString(), to: new Date(1).toISOString() }),
  },

  'agent.create': { may: MEMBERS, hides: true, input: () => ({ name: fresh(), workspace: 'ops' }) },
  'agent.list': { may: USERS },
  'agent.policy to loosen': {
    may: ['operator'],
    hides: true,
    input: async (caller) => ({ ...(await agentOfOperator(caller)), workspace: 'ops', policy: 'auto' }),
  },
  'agent.policy to tighten': {
    may: ['operator', 'workspace-admin'],
    hides: true,
    input: async (caller) => ({ ...(await agentOfOperator(caller)), workspace: 'ops', policy: 'observe' }),
  },
  'agent.rotate': { may: ['operator'], told: { stranger: 'not_found' }, input: agentOfOperator },
  'agent.revoke': { may: ['operator', 'relay-admin'], hides: true, input: agentOfOperator },
  'approval.list': { may: [...USERS, ...AGENTS] },
  'approval.wait': {
    may: MEMBERS,
    hides: true,
    told: { observe: 'not_found', auto: 'not_found' },
    input: async () => ({ id: await pending(), timeoutMs: 0 }),
  },
  'approval.approve': { may: OPERATORS, hides: true, input: answerable },
  'approval.deny': { may: OPERATORS, hides: true, input: answerable },
  'approval.rules': { may: USERS },
  'approval.forget': { may: OPERATORS, hides: true, input: remembered },
};

beforeAll(async () => {
  stack = await Stack.start();
  [rig, spare] = [new Machine(), new Machine()];
  colleague = await stack.user('colleague', 'operator');
  const expiring = await colleague.client.call('token.create', { ttlMs: 1000 });
  const signUp = async (name, role) => {
    const { link } = await stack.owner.call('user.add', {
      name,
      admin: name === 'relay-admin',
      ...(role && { workspace: 'ops', role }),
    });
    return rest(stack.url, 'auth.redeem', { code: codeOf(link), password: PASSWORD });
  };
  visitor = await signUp('visitor');
  await Promise.all(
    USERS.map(async (name) => {
      const { token } = await signUp(name, ROLES[name]);
      const wire = await Wire.as(stack, token);
      callers[name] = { token, call: (method, input) => wire.call(method, input) };
    }),
  );
  await rig.service([
    'host',
    '--url',
    stack.url,
    '--code',
    (await callers['host-owner'].call('host.enroll', { name: 'rig' })).code,
  ]);
  await waitFor('rig to be online', async () => (await callers['host-owner'].call('host.list'))[0].online);
  await callers['host-owner'].call('workspace.allowHost', { workspace: 'ops', host: 'rig' });
  await spare.service(['host']);
  target = await start();
  await stack.owner.call('session.write', { session: target, data: '\x1b[?1000h\r' });
  await stack.shows(target, '1000h');
  ({ id: shell } = await stack.session('shell', undefined, { host: 'rig' }));
  for (const policy of [...AGENTS, 'ask']) {
    const { token } = await stack.owner.call('agent.create', { name: policy, workspace: 'ops', policy });
    const wire = await Wire.as(stack, token);
    callers[policy] = { token, call: (method, input) => wire.call(method, input) };
  }
  asker = callers.ask;
  await callers.operator.call('agent.create', { name: 'bystander', workspace: 'ops' });
  ({ runId: finished } = await callers.auto.call('run.exec', { session: shell, command: 'true' }));

  const revoked = await colleague.client.call('token.create', {});
  await colleague.client.call('token.revoke', { id: revoked.id });
  await waitFor(
    'the token to expire',
    async () => (await outcome(rest(stack.url, 'auth.whoami', {}, expiring))) !== 'ok',
  );
  Object.assign(callers, {
    'no token': {},
    'an expired token': { token: expiring.token },
    'a revoked token': { token: revoked.token },
    'a refresh token': { token: visitor.refreshToken },
    "a host's token": { token: (await rest(stack.url, 'host.redeem', { code: await enrolmentCode() })).token },
  });
});

afterAll(() => Promise.all([stack, rig, spare].map((machine) => machine?.close())));

test('every method has a case', () => {
  expect(new Set(Object.keys(CASES).map((title) => title.split(' ')[0]))).toEqual(new Set(Object.keys(METHODS)));
});

describe.each(Object.keys(CASES))('%s', (title) => {
  const [method] = title.split(' ');
  const { may, hides, told, unaudited, usesUpToken, onSpareHost, input = () => ({}) } = CASES[title];
  const expected = (name) =>
    may.includes(name)
      ? 'ok'
      : (told?.[name] ?? UNUSABLE[name]?.[0] ?? (hides && ROLES[name] === null ? 'not_found' : 'forbidden'));

  async function check(names, send) {
    const audited = await auditFromNow(stack.owner);
    const results = {};
    for (const name of names) {
      const caller = { name, allowed: may.includes(name), ...callers[name] };
      if (usesUpToken && caller.allowed) {
        caller.token = (await caller.call('token.create', {})).token;
        const wire = await Wire.as(stack, caller.token);
        caller.call = (...args) => wire.call(...args);
      }
      results[name] = await outcome(send(caller, await input(caller)));
    }
    expect(results).toEqual(Object.fromEntries(names.map((name) => [name, expected(name)])));
    const refused = unaudited ? [] : names.filter((name) => !may.includes(name));
    expect(
      (await audited({ outcome: 'refused' })).map(({ actor, action, details }) => [actor.name, action, details.code]),
    ).toEqual(refused.map((name) => [UNUSABLE[name]?.[1] ?? name, method, expected(name)]));
  }

  test('on the socket', () => check([...USERS, ...AGENTS], ({ call }, given) => call(method, given)));

  if (METHODS[method]?.rest)
    test('over REST', () => check(ANYONE, ({ token }, given) => rest(stack.url, method, given, { token })));

  test("on the host's local socket", async () => {
    const client = await (onSpareHost ? spare : rig).localClient();
    const caller = { name: 'local', allowed: may.includes('local'), call: (...args) => client.call(...args) };
    expect(await outcome(caller.call(method, await input(caller)))).toBe(caller.allowed ? 'ok' : 'needs_relay');
    client.close();
  });
});

test('lists show outsiders nothing of the workspace, and observers nothing that is private', async () => {
  for (const name of ['stranger', 'relay-admin']) {
    expect(await callers[name].call('session.list')).toEqual([]);
    expect((await callers[name].call('host.list')).filter(({ owner }) => owner !== name)).toEqual([]);
    expect((await callers[name].call('workspace.list')).map((workspace) => workspace.name)).not.toContain('ops');
  }
  expect(new Set((await callers.observer.call('session.list')).map(({ workspace }) => workspace))).toEqual(
    new Set(['ops']),
  );
  expect(new Set((await callers.observer.call('token.list')).map(({ user }) => user))).toEqual(new Set(['observer']));
});

test.each(Object.keys(UNUSABLE))('a socket is refused with %s, and that is audited', async (name) => {
  const audited = await auditFromNow(stack.owner);
  const [code, actor] = UNUSABLE[name];
  expect(await outcome(Wire.as(stack, callers[name].token))).toBe(code);
  expect(await audited({ outcome: 'refused' })).toMatchObject([
    { action: 'auth.connect', actor: { name: actor }, details: { code } },
  ]);
});

test("only a host's token opens the link for hosts, and that link serves no method", async () => {
  for (const name of ['no token', 'a refresh token', 'relay-admin', 'host-owner']) {
    expect(await outcome(Wire.as(stack, callers[name].token, { path: 'host' })), name).toBe('unauthenticated');
  }
  const link = await Wire.as(stack, callers["a host's token"].token, { path: 'host' });
  for (const method of Object.keys(METHODS)) expect(await outcome(link.call(method)), method).toBe('unknown_method');
});

// Last, since it uses up the refusals that are audited for one address in a minute.
test.each(Object.keys(UNUSABLE))('a socket that was refused with %s serves no method', async (name) => {
  const wire = await Wire.open(stack);
  await outcome(wire.hello(callers[name].token));
  const results = await Promise.all(Object.keys(METHODS).map((method) => outcome(wire.call(method))));
  expect(new Set(results)).toEqual(new Set(['unauthenticated']));
});
