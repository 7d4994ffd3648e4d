// The people, agents, hosts and sessions that the permission cases call with and on.
import { randomBytes, scryptSync } from 'node:crypto';
import { query } from '../../support/postgres.ts';
import { TestProvider } from '../../support/provider.ts';
import { SshWorld } from '../../support/sshd.ts';
import { Machine, Stack, waitFor } from '../../support/stack.ts';
import { codeOf, outcome, rest, Wire } from '../../support/wire.ts';

export const PASSWORD = 'a long test password';
/** Credentials that open nothing: what each is told, and whom the audit log names. */
export const UNUSABLE = {
  'no token': ['unauthenticated', 'anonymous'],
  'an expired token': ['token_expired', 'colleague'],
  'a revoked token': ['token_revoked', 'colleague'],
  'a refresh token': ['unauthenticated', 'anonymous'],
  "a host's token": ['unauthenticated', 'anonymous'],
};
/** Each user's role in `ops`. `session-owner` started the session, on the host `rig` of `host-owner`. */
export const ROLES = {
  stranger: null,
  'relay-admin': null,
  observer: 'observer',
  operator: 'operator',
  'session-owner': 'operator',
  'host-owner': 'operator',
  'workspace-admin': 'admin',
};

export const USERS = Object.keys(ROLES);
export const MANAGERS = ['session-owner', 'workspace-admin'];
export const OPERATORS = [...MANAGERS, 'operator', 'host-owner'];
export const MEMBERS = [...OPERATORS, 'observer'];
/** Agents of the relay's owner, who is an admin of everything, by their policy in `ops`. */
export const AGENTS = ['observe', 'auto'];
export const ANYONE = [...USERS, ...AGENTS, ...Object.keys(UNUSABLE)];
export const READERS = [...MEMBERS, ...AGENTS, 'local'];
export const TYPISTS = [...OPERATORS, 'auto', 'local'];
export const LISTERS = [...USERS, ...AGENTS, 'local'];

export let stack, rig, spare, colleague, visitor, target, shell, asker, finished;
export let provider;
/** `rig` dials `sshd`, with the config of `sshWorld`. */
export let sshWorld, sshd;
export const callers = {};
let count = 0;
export const fresh = () => `made-${++count}`;

export const start = async () =>
  (
    await callers['session-owner'].call('session.start', {
      name: fresh(),
      host: 'rig',
      workspace: 'ops',
      command: ['cat'],
    })
  ).id;
export const enrolmentCode = async () => (await callers['host-owner'].call('host.enroll', { name: fresh() })).code;
export const newUser = async () => (await stack.owner.call('user.add', { name: fresh(), workspace: 'ops' })).name;
export const one = () => ({ session: target });

/** A stored hash names its own cost. Every caller signs in as this user, twice. */
function cheapenPassword(user) {
  const salt = randomBytes(16);
  const key = scryptSync(PASSWORD, salt, 32, { N: 16, r: 8, p: 1 });
  const hash = ['scrypt', 16, 8, 1, salt.toString('base64'), key.toString('base64')].join('$');
  return query(stack.env.DATABASE_URL, `update users set password_hash = '${hash}' where name = '${user}'`);
}

export async function assemble() {
  provider = await TestProvider.listen();
  // Most tests of what is stored use PGlite, and this one calls every method.
  stack = await Stack.onPostgres({ ...provider.env, PTYLINE_AUDITED_REFUSALS: '100000' });
  stack.onClose(() => provider.close());
  provider.serve(stack.url);
  sshWorld = new SshWorld();
  stack.onClose(() => sshWorld.close());
  sshd = await sshWorld.server();
  [rig, spare] = [new Machine(sshWorld.env), new Machine()];
  colleague = await stack.user('colleague', 'operator');
  const expiring = await colleague.client.call('token.create', { ttlMs: 1000 });
  const invite = async (name, admin) => {
    const { link } = await stack.owner.call('user.add', { name, admin });
    return rest(stack.url, 'auth.redeem', { code: codeOf(link), password: PASSWORD });
  };
  // Single sign-on gives a login with no password to hash, and makes no admin.
  const signUp = async (user, role) => {
    if (user === 'relay-admin') return invite(user, true);
    const { login } = await rest(stack.url, 'sso.finish', await provider.visit(user));
    if (role) await stack.owner.call('workspace.add', { workspace: 'ops', user, role });
    return login;
  };
  visitor = await invite('visitor', false);
  await cheapenPassword('visitor');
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
}

export async function dismiss() {
  await Promise.all([stack, rig, spare].map((machine) => machine?.close()));
}
