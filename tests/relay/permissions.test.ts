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
const ANYONE = [...USERS, ...Object.keys(UNUSABLE)];
const SIZE = { cols: 80, rows: 24 };

let stack, rig, spare, colleague, visitor, target;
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
async function free({ allowed }) {
  if (allowed) await stack.owner.call('lease.take', { session: target, force: true });
  if (allowed) await stack.owner.call('lease.release', { session: target });
  return { session: target };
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
  'auth.whoami': { may: [...USERS, 'local'] },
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
  'workspace.list': { may: USERS },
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
  'host.list': { may: [...USERS, 'local'] },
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
    may: [...OPERATORS, 'local'],
    hides: true,
    input: ({ name }) => ({
      name: fresh(),
      host: 'rig',
      workspace: name === 'local' ? 'private' : 'ops',
      command: ['true'],
    }),
  },
  'session.start in private': {
    may: ['host-owner', 'local'],
    input: () => ({ name: fresh(), host: 'rig', command: ['true'] }),
  },
  'session.list': { may: [...USERS, 'local'] },
  'session.status': { may: [...MEMBERS, 'local'], hides: true, input: one },
  'session.view': { may: [...MEMBERS, 'local'], hides: true, input: one },
  'session.output': { may: [...MEMBERS, 'local'], hides: true, input: one },
  'session.write': {
    may: [...OPERATORS, 'local'],
    hides: true,
    input: async (caller) => ({ ...(await free(caller)), data: 'x' }),
  },
  'session.resize': {
    may: [...OPERATORS, 'local'],
    hides: true,
    input: async (caller) => ({ ...(await free(caller)), ...SIZE }),
  },
  'session.rename': { may: [...MANAGERS, 'local'], hides: true, input: () => ({ session: target, name: fresh() }) },
  'session.move': { may: MANAGERS, hides: true, input: () => ({ session: target, workspace: 'ops' }) },
  'session.publish': { may: ['host-owner'], input: () => ({ session: target, host: 'rig' }) },
  'session.restart': { may: [...MANAGERS, 'local'], hides: true, input: disposable },
  'session.stop': { may: [...MANAGERS, 'local'], hides: true, input: disposable },
  'audit.list': { may: [...USERS, 'local'] },
  'audit.verify': { may: ['relay-admin'] },
  'events.watch': { may: [...USERS, 'local'] },

  'lease.request': { may: [...OPERATORS, 'local'], hides: true, input: free },
  'lease.take': { may: [...OPERATORS, 'local'], hides: true, input: free },
  'lease.take by force': {
    may: [...MANAGERS, 'local'],
    hides: true,
    input: async () => ({
      session: (await stack.owner.call('lease.take', { session: target, force: true })).id,
      force: true,
    }),
  },
  'lease.grant': { may: [...OPERATORS, 'local'], hides: true, input: asked },
  'lease.deny': { may: [...OPERATORS, 'local'], hides: true, input: asked },
  'lease.release': { may: [...OPERATORS, 'local'], hides: true, input: free },
  'view.attach': { may: [...MEMBERS, 'local'], hides: true, input: attachment },
  // These name a channel of the caller's own socket. Someone who cannot attach has none, so there is nothing to refuse.
  'view.update': { may: [...MEMBERS, 'local'], hides: true, unaudited: true, input: ownView },
  'view.refresh': { may: [...MEMBERS, 'local'], hides: true, unaudited: true, input: ownView },
  'view.detach': { may: [...MEMBERS, 'local'], hides: true, unaudited: true, input: ownView },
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
  const { may, hides, unaudited, usesUpToken, onSpareHost, input = () => ({}) } = CASES[title];
  const expected = (name) =>
    may.includes(name) ? 'ok' : (UNUSABLE[name]?.[0] ?? (hides && !ROLES[name] ? 'not_found' : 'forbidden'));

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

  test('on the socket', () => check(USERS, ({ call }, given) => call(method, given)));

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
