import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Stack } from '../support/stack.ts';
import { auditFromNow, codeOf, outcome, request, rest, Wire } from '../support/wire.ts';

const PASSWORD = 'a long test password';

let stack;
const call = (method, input, options) => rest(stack.url, method, input, options);
const invite = async (name) => codeOf((await stack.owner.call('user.add', { name })).link);
const signUp = async (name) => call('auth.redeem', { code: await invite(name), password: PASSWORD });

beforeAll(async () => (stack = await Stack.onPostgres()));
afterAll(() => stack?.close());

describe('an invitation', () => {
  test('can be looked at, needs a good password, and works once', async () => {
    const code = await invite('invited');
    expect(await call('auth.inspect', { code })).toEqual({ kind: 'invitation', name: 'invited' });
    await expect(call('auth.redeem', { code })).rejects.toThrow('Choose a password');
    await expect(call('auth.redeem', { code, password: 'short' })).rejects.toThrow('at least 8 characters');
    const results = await Promise.all([1, 2, 3].map(() => outcome(call('auth.redeem', { code, password: PASSWORD }))));
    expect(results.sort()).toEqual(['ok', 'unauthenticated', 'unauthenticated']);
    expect((await call('auth.login', { name: 'Invited', password: PASSWORD })).user).toMatchObject({
      name: 'invited',
      admin: false,
      hasPassword: true,
    });
  });

  test('replaces the one before it, and accepting it ends the old password and logins', async () => {
    const old = await signUp('forgetful');
    const [first, second] = [
      await stack.owner.call('user.invite', { user: 'forgetful' }),
      await stack.owner.call('user.invite', { user: 'forgetful' }),
    ];
    expect(await outcome(call('auth.inspect', { code: codeOf(first.link) }))).toBe('unauthenticated');
    await call('auth.redeem', { code: codeOf(second.link), password: 'another password' });
    expect(await outcome(call('auth.refresh', { refreshToken: old.refreshToken }))).toBe('token_revoked');
    expect(await outcome(call('auth.login', { name: 'forgetful', password: PASSWORD }))).toBe('unauthenticated');
  });

  test('dies with its user, whose name is then free and inherits nothing', async () => {
    const { link } = await stack.owner.call('user.add', { name: 'leaver', workspace: 'ops' });
    await stack.owner.call('user.remove', { user: 'leaver' });
    expect(await outcome(call('auth.redeem', { code: codeOf(link), password: PASSWORD }))).toBe('unauthenticated');
    expect(await call('workspace.list', {}, await signUp('leaver'))).toMatchObject([{ private: true }]);
  });
});

describe('a one-time code', () => {
  test('in the first login link signs the owner in, once', async () => {
    const code = codeOf(stack.loginUrl);
    expect((await call('auth.redeem', { code })).user).toMatchObject({
      name: 'owner',
      admin: true,
      hasPassword: false,
    });
    expect(await outcome(call('auth.redeem', { code }))).toBe('unauthenticated');
  });

  test('is good for its own purpose only', async () => {
    const [invitation, { code: enrolment }] = [
      await invite('purpose'),
      await stack.owner.call('host.enroll', { name: 'rig' }),
    ];
    expect(await outcome(call('host.redeem', { code: invitation }))).toBe('unauthenticated');
    expect(await outcome(call('auth.redeem', { code: enrolment, password: PASSWORD }))).toBe('unauthenticated');
    expect(await call('host.redeem', { code: enrolment })).toMatchObject({ name: 'rig' });
    await expect(call('host.redeem', { code: enrolment })).rejects.toThrow('wrong, used or expired');
  });

  test('for a login ends when the password is changed', async () => {
    const login = await signUp('careful');
    const { link } = await call('auth.link', {}, login);
    await call('auth.password', { current: PASSWORD, password: 'another password' }, login);
    expect(await outcome(call('auth.redeem', { code: codeOf(link) }))).toBe('unauthenticated');
  });
});

describe('a password', () => {
  test('that is wrong, missing or for nobody gets the same answer', async () => {
    await signUp('known');
    const errors = await Promise.all(
      ['known', 'owner', 'unknown'].map((name) =>
        call('auth.login', { name, password: '' }).catch((error) => error.toJSON()),
      ),
    );
    expect(errors).toEqual(Array(3).fill({ code: 'unauthenticated', message: 'The name or the password is wrong.' }));
  });

  test('gets five guesses, however the user is named, and others can still sign in', async () => {
    const [{ user }] = [await signUp('guessed'), await signUp('bystander')];
    const audited = await auditFromNow(stack.owner);
    const names = ['guessed', 'GUESSED', user.id, 'guessed', user.id, 'Guessed', user.id];
    const results = await Promise.all(
      names.map((name) => outcome(call('auth.login', { name, password: 'not the password' }))),
    );
    expect(results.sort()).toEqual([...Array(2).fill('rate_limited'), ...Array(5).fill('unauthenticated')]);
    const response = await request(stack.url, 'auth.login', { name: 'guessed', password: PASSWORD });
    expect([response.status, (await response.json()).error.message]).toEqual([
      429,
      expect.stringMatching(/Try again in \d+ s/),
    ]);
    expect(await audited({ action: 'auth.login', outcome: 'refused' })).toHaveLength(8);
    expect(await outcome(call('auth.login', { name: 'bystander', password: PASSWORD }))).toBe('ok');
  });

  test('is changed only with the current one, which signs out the other logins', async () => {
    const [here, there] = [await signUp('changer'), await call('auth.login', { name: 'changer', password: PASSWORD })];
    const open = await Wire.as(stack, there.token);
    expect(await outcome(call('auth.password', { current: 'not it', password: 'another password' }, here))).toBe(
      'forbidden',
    );
    await call('auth.password', { current: PASSWORD, password: 'another password' }, here);
    expect((await open.closed()).code).toBe('token_revoked');
    expect(await outcome(call('auth.whoami', {}, here))).toBe('ok');
    expect(await outcome(call('auth.login', { name: 'changer', password: 'another password' }))).toBe('ok');
  });
});

describe('a token', () => {
  test('cannot be turned into a login, or into a token that outlasts it', async () => {
    await invite('scripted');
    const parent = await stack.owner.call('token.create', { user: 'scripted', ttlMs: 3_600_000 });
    expect(await outcome(call('auth.link', {}, parent))).toBe('forbidden');
    expect(await outcome(call('auth.password', { password: PASSWORD }, parent))).toBe('forbidden');
    expect(await outcome(call('auth.refresh', { refreshToken: parent.token }))).toBe('unauthenticated');
    expect((await call('token.create', {}, parent)).expiresAt).toBe(parent.expiresAt);
  });

  test('takes the tokens that it made with it when it is revoked', async () => {
    const parent = await stack.owner.call('token.create', {});
    const grandchild = await call('token.create', {}, await call('token.create', {}, parent));
    await invite('delegate');
    const delegated = await Wire.as(stack, (await call('token.create', { user: 'delegate' }, parent)).token);
    await stack.owner.call('token.revoke', { id: parent.id });
    expect(await outcome(call('auth.whoami', {}, grandchild))).toBe('token_revoked');
    expect((await delegated.closed()).code).toBe('token_revoked');
  });

  test('outlives the login that made it, while logging out ends both tokens of the login', async () => {
    const login = await signUp('leaving');
    const made = await call('token.create', {}, login);
    await call('auth.logout', {}, login);
    expect(await outcome(call('auth.whoami', {}, login))).toBe('token_revoked');
    expect(await outcome(call('auth.refresh', { refreshToken: login.refreshToken }))).toBe('token_revoked');
    expect(await outcome(call('auth.whoami', {}, made))).toBe('ok');
  });

  test('that a relay admin issued is shown to its user', async () => {
    const { client, tokenId } = await stack.user('watched');
    expect(await client.call('token.list', {})).toMatchObject([{ id: tokenId, issuedBy: 'owner' }]);
    expect(await client.call('audit.list', { action: 'token.create' })).toMatchObject([
      { actor: { name: 'owner' }, details: { id: tokenId, user: 'watched' } },
    ]);
  });

  test('is refused once altered or unsigned', async () => {
    const [header, payload, signature] = (await stack.owner.call('token.create', {})).token.split('.');
    const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const longer = encode({ ...JSON.parse(Buffer.from(payload, 'base64url')), exp: 2 ** 32 });
    for (const token of [`${header}.${longer}.${signature}`, `${encode({ alg: 'none' })}.${payload}.`, 'nonsense']) {
      expect(await outcome(call('auth.whoami', {}, { token }))).toBe('unauthenticated');
    }
  });
});
