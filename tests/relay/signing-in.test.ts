import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { authorizationUrl, claimsFor } from '../../services/relay/src/auth/sso/provider.ts';
import { readSsoSettings } from '../../services/relay/src/auth/sso/settings.ts';
import { query } from '../support/postgres.ts';
import { TestProvider } from '../support/provider.ts';
import { Machine, Stack, waitFor } from '../support/stack.ts';
import { keyringOf, placesInDatabase } from '../support/stored.ts';
import { appCode, turnOnTotp } from '../support/totp.ts';
import { auditFromNow, codeOf, outcome, rest, summary, Wire } from '../support/wire.ts';

const PASSWORD = 'a long test password';

let provider, stack, laptop;
const call = (method, input, login) => rest(stack.url, method, input, login);
const as = (login) => (method, input) => call(method, input, login);
const bySso = async (subject) => call('sso.finish', await provider.visit(subject));
const another = async (login, label) =>
  call('auth.redeem', { code: codeOf((await call('auth.link', {}, login)).link), label });
const signUp = async (name) =>
  call('auth.redeem', { code: codeOf((await stack.owner.call('user.add', { name })).link), password: PASSWORD });

beforeAll(async () => {
  [provider, laptop] = [await TestProvider.listen(), new Machine()];
  // The provider is not answering yet.
  stack = await Stack.onPostgres(provider.env);
  provider.serve(stack.url);
});
afterAll(async () => {
  await Promise.all([stack?.close(), laptop?.close()]);
  provider?.close();
});

describe('single sign-on', () => {
  test('makes an account once, which follows the subject and never a name or an address', async () => {
    const audited = await auditFromNow(stack.owner);
    const { user } = (await bySso('first')).login;
    expect(user).toMatchObject({ name: 'first', admin: false, hasPassword: false });
    expect((await audited()).map(summary).sort()).toEqual(['first sso.finish', 'first user.add']);

    provider.claims.first = { email: 'renamed@example.com' };
    provider.claims.heir = { email: 'first@example.com' };
    provider.claims.namesake = { preferred_username: 'OWNER' };
    expect((await bySso('first')).login.user.id).toBe(user.id);
    for (const subject of ['heir', 'namesake']) await expect(bySso(subject)).rejects.toThrow('already a user named');
  });

  test.each([
    [{ email: 'someone@example.org' }, 'does not allow that domain'],
    [{ email_verified: false }, 'does not say that the address is verified'],
    [{ groups: ['visitors'] }, 'in no group'],
  ])('refuses %j at every sign-in, and audits it', async (claims, reason) => {
    delete provider.claims.mover;
    await bySso('mover');
    provider.claims.mover = claims;
    const audited = await auditFromNow(stack.owner);
    await expect(bySso('mover')).rejects.toThrow(reason);
    expect(await audited()).toMatchObject([
      { outcome: 'refused', details: { reason: expect.stringContaining(reason) } },
    ]);
  });

  test('takes an answer once, and only with the flow that asked for it', async () => {
    const [mine, theirs] = [await provider.visit('careful'), await provider.visit('other')];
    for (const flow of [mine.flow, 'nonsense'])
      await expect(call('sso.finish', { flow, query: theirs.query })).rejects.toThrow('not started in this browser');
    const swapped = new URLSearchParams(mine.query);
    swapped.set('code', new URLSearchParams(theirs.query).get('code'));
    await expect(call('sso.finish', { ...mine, query: `?${swapped}` })).rejects.toThrow('invalid_grant');
    await call('sso.finish', mine);
    await expect(call('sso.finish', mine)).rejects.toThrow('invalid_grant');
  });

  test('lets a removed user back only by an invitation', async () => {
    await bySso('leaver');
    await stack.owner.call('user.add', { name: 'former' });
    for (const user of ['leaver', 'former']) await stack.owner.call('user.remove', { user });
    provider.claims.leaver = { preferred_username: 'disguised' };
    for (const subject of ['leaver', 'former']) await expect(bySso(subject)).rejects.toThrow('was removed');

    const back = await signUp('leaver');
    await call('sso.connect', await provider.visit('leaver'), back);
    expect((await bySso('leaver')).login.user.id).toBe(back.user.id);

    const { login: other } = await bySso('bystander');
    await expect(call('sso.connect', await provider.visit('leaver'), other)).rejects.toThrow('already opens');
    await expect(call('sso.disconnect', {}, other)).rejects.toThrow('Set a password first');
    await call('sso.disconnect', {}, back);
    await expect(bySso('leaver')).rejects.toThrow('was disconnected');
  });

  test('names a wrong issuer, secret or nonce', async () => {
    const settings = readSsoSettings(provider.env);
    const begin = (issuer) => authorizationUrl({ ...settings, issuer }, `${stack.url}/sso`, false);
    await expect(begin(`${provider.issuer}/realm`)).rejects.toThrow(/HTTP 404.*PTYLINE_OIDC_ISSUER/);
    await expect(begin(provider.issuer.replace('localhost', '127.0.0.1'))).rejects.toThrow('it calls itself');

    const { flow, query: answered } = await provider.visit('unlucky');
    const [answer, proofs] = [new URL(`${stack.url}/sso${answered}`), JSON.parse(keyringOf(stack).unseal(flow))];
    for (const clientAuth of ['post', 'basic'])
      await expect(claimsFor({ ...settings, clientAuth, clientSecret: 'stale' }, answer, proofs)).rejects.toThrow(
        '_CLIENT_SECRET',
      );
    await expect(claimsFor(settings, answer, { ...proofs, nonce: 'another' })).rejects.toThrow('"nonce"');
  });

  test('says when the provider is down, and works again when it is back', async () => {
    const answer = await provider.visit('patient');
    provider.down = true;
    for (const attempt of [() => call('sso.begin'), () => call('sso.finish', answer)])
      await expect(attempt()).rejects.toThrow(`${provider.issuer}/ does not answer`);
    provider.down = false;
    expect((await call('sso.finish', answer)).login.user.name).toBe('patient');
  });
});

describe('two-step sign-in', () => {
  test('counts once confirmed, takes no code twice, and survives a password reset', async () => {
    const login = await signUp('guarded');
    const signIn = (totp) => call('auth.login', { name: 'guarded', password: PASSWORD, totp });
    const { secret: unconfirmed } = await call('totp.begin', {}, login);
    expect(await outcome(signIn())).toBe('ok');
    await expect(call('totp.confirm', { totp: appCode(unconfirmed) }, login)).rejects.toThrow('current password');
    const { secret, first, recoveryCodes } = await turnOnTotp(as(login), PASSWORD);
    expect(await outcome(call('totp.begin', {}, login))).toBe('conflict');
    expect(await outcome(signIn())).toBe('totp_required');
    await expect(signIn(first)).rejects.toThrow('has been used');
    const next = appCode(secret, 1).replace(/\d{3}/, '$& ');
    expect((await Promise.all([next, next].map((totp) => outcome(signIn(totp))))).sort()).toEqual(['forbidden', 'ok']);

    const { link } = await stack.owner.call('user.invite', { user: 'guarded' });
    expect(await outcome(call('auth.redeem', { code: codeOf(link), password: PASSWORD }))).toBe('totp_required');
    await laptop.ok(['login', link], {
      input: `${PASSWORD}\n ${recoveryCodes[0].toLowerCase().replaceAll('-', ' ')}\n`,
    });
    expect(await laptop.json(['totp'])).toMatchObject({ on: true, recoveryCodesLeft: 9 });
    await expect(signIn(recoveryCodes[0])).rejects.toThrow('unused recovery code');

    expect(await placesInDatabase(stack, secret)).toEqual(['totps.sealed_secret']);
    expect(JSON.stringify(await query(stack.env.DATABASE_URL, 'select * from totps'))).not.toContain(secret);
    expect(await placesInDatabase(stack, recoveryCodes[1])).toEqual([]);
  });

  test('allows five wrong codes, after which a recovery code or an admin helps', async () => {
    const { login } = await bySso('guessed');
    const terminal = laptop.terminal(['totp', 'on'], { env: { PTYLINE_URL: stack.url, PTYLINE_TOKEN: login.token } });
    await terminal.shows('Code from the app');
    const [, secret] = /authenticator app: (\w+)/.exec(terminal.raw);
    // A slip does not cost the key that was scanned.
    terminal.type('12345\r');
    await terminal.shows(/The code is wrong[^]*Code from the app/);
    terminal.type(`${appCode(secret)}\r`);
    expect(await terminal.exited).toBe(0);
    const recoveryCodes = terminal.raw.match(/\w{4}(-\w{4}){3}/g);
    const { code, login: none } = await bySso('guessed');
    expect([none, await outcome(call('auth.redeem', { code }))]).toEqual([undefined, 'totp_required']);
    const near = [-1, 0, 1, 2].map((steps) => appCode(secret, steps));
    const wrong = ['0', '1', '2', '3', '4'].map((digit) => digit.repeat(6)).find((each) => !near.includes(each));
    const guesses = await Promise.all(
      Array.from({ length: 6 }, () => outcome(call('auth.redeem', { code, totp: wrong }))),
    );
    expect(guesses.sort()).toEqual([...Array(5).fill('forbidden'), 'rate_limited']);
    expect(await outcome(call('auth.redeem', { code, totp: appCode(secret, 1) }))).toBe('rate_limited');
    expect(await call('auth.redeem', { code, totp: recoveryCodes[0] })).toMatchObject({ secondStep: 'recovery code' });

    const renewed = await call('totp.renew', { totp: recoveryCodes[1] }, login);
    expect(await outcome(call('totp.disable', { totp: recoveryCodes[2] }, login))).toBe('forbidden');
    const token = await call('token.create', {}, login);
    await expect(call('totp.disable', { totp: renewed.recoveryCodes[0] }, token)).rejects.toThrow('A token cannot');

    await stack.ok(['totp', 'reset', 'guessed']);
    expect((await call('audit.list', { action: 'totp.reset' }, login)).map(summary)).toEqual(['owner totp.reset']);
    expect((await bySso('guessed')).login).toBeDefined();
  });
});

describe('login through a browser', () => {
  const codeIn = (text) => waitFor('the link', () => /\/device#(\w{4}-\w{4})/.exec(text())?.[1]);

  test('works in a terminal that is also asking for a name, and not by a token', async () => {
    const { login } = await bySso('remote');
    const terminal = laptop.terminal(['login', '--url', stack.url]);
    await terminal.shows('Name:');
    const code = await codeIn(() => terminal.raw);
    const token = await call('token.create', {}, login);
    expect(await outcome(call('pairing.answer', { code, approve: true }, token))).toBe('forbidden');
    await call('pairing.answer', { code: code.toLowerCase().replace('-', ''), approve: true }, login);
    await terminal.shows('as remote');
    expect(await terminal.exited).toBe(0);
    expect(await outcome(call('pairing.describe', { code }, login))).toBe('not_found');
  });

  test('leaves a name and password on stdin working, with no link shown', async () => {
    await signUp('piped');
    const { stdout, stderr } = await laptop.run(['login', '--url', stack.url], { input: `piped\n${PASSWORD}\n` });
    expect([stdout, stderr]).toEqual([`Signed in to ${stack.url} as piped.\n`, '']);
  });

  test('ends when it is declined, or the browser that confirmed is signed out', async () => {
    const { login } = await bySso('wary');
    const waiting = laptop.spawn(['login', '--url', stack.url, '--browser']);
    await call('pairing.answer', { code: await codeIn(() => waiting.stderr), approve: false }, login);
    expect([await waiting.done, waiting.stderr]).toEqual([1, expect.stringContaining('declined')]);

    const { code, secret } = await call('pairing.begin');
    await call('pairing.answer', { code, approve: true }, login);
    await call('auth.logout', {}, login);
    expect(await outcome(call('pairing.wait', { secret }))).toBe('token_revoked');
    expect(await outcome(call('pairing.wait', { secret }))).toBe('not_found');
  });
});

test("devices are listed and signed out from the CLI, with their sockets and unused links, and never another's", async () => {
  const { login } = await bySso('traveller');
  await laptop.ok(['login', (await call('auth.link', { phone: true }, login)).link]);
  const [phone, tablet] = [await another(login, 'Safari on iPhone'), await another(login, 'Safari on iPad')];
  const [onPhone, onTablet] = [await Wire.as(stack, phone.token), await Wire.as(stack, tablet.token)];
  expect(await laptop.ok(['devices'])).toMatch(/CLI on .* \(this device\) +now[^]*Safari on iPhone +now/);

  const { stdout: link, stderr } = await laptop.run(['devices', 'add']);
  expect(stderr).toMatch(/signed in as traveller[^]*Only this machine can open this.*--public-url/);
  const [{ id }] = await call('device.list', {}, phone);
  expect(await outcome(stack.owner.call('device.signOut', { device: id }))).toBe('not_found');
  await laptop.ok(['devices', 'sign-out', 'safari on iphone']);
  expect([(await onPhone.closed()).code, onTablet.error]).toEqual(['token_revoked', null]);
  expect(await outcome(call('auth.inspect', { code: codeOf(link.trim()) }))).toBe('unauthenticated');

  expect(await laptop.json(['devices', 'sign-out', '--others'])).toEqual({ count: 2 });
  expect((await onTablet.closed()).code).toBe('token_revoked');
  expect(await laptop.json(['devices'])).toMatchObject([{ current: true }]);
});

describe('recover', () => {
  test("needs this relay's keyring, and a user who exists", async () => {
    expect((await laptop.error(['recover'])).message).toContain('There is no keyring');
    expect((await stack.error(['recover', 'nobody'])).message).toContain('no user "nobody"');
    const [header, payload, signature] = codeOf((await stack.json(['recover', 'piped'])).link).split('.');
    const asOwner = Buffer.from(JSON.stringify({ ...JSON.parse(Buffer.from(payload, 'base64url')), sub: 'owner' }));
    for (const code of [
      `${header}.${asOwner.toString('base64url')}.${signature}`,
      (await stack.owner.call('token.create', {})).token,
    ])
      expect(await outcome(call('auth.inspect', { code }))).toBe('unauthenticated');
  });

  test('lets in an owner who has lost everything, from a stopped relay, once and on record', async () => {
    const owner = await call('auth.redeem', { code: codeOf(stack.loginUrl) });
    await turnOnTotp(as(owner));
    await stack.relay.kill('SIGTERM');
    const { stdout, stderr } = await stack.run(['recover']);
    expect(stderr).toContain('No relay is running');
    await stack.startRelay();
    expect(await outcome(call('auth.redeem', { code: codeOf(stack.relay.ready.loginUrl) }))).toBe('totp_required');

    expect(await laptop.ok(['login', stdout.trim()], { input: `${PASSWORD}\n` })).toContain('as owner');
    expect(await outcome(call('auth.login', { name: 'owner', password: PASSWORD }))).toBe('ok');
    expect(await outcome(call('auth.whoami', {}, owner))).toBe('token_revoked');
    await expect(call('auth.inspect', { code: codeOf(stdout.trim()) })).rejects.toThrow('has been used');
    expect(await stack.owner.call('audit.list', { action: 'auth.recover' })).toMatchObject([
      { actor: { name: 'owner' }, details: { totpTurnedOff: true } },
    ]);
  });
});
