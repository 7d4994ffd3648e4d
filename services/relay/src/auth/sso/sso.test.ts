import { expect, test } from 'vitest';
import { admit } from './admission.ts';
import { readSsoSettings } from './settings.ts';

const read = (more) =>
  readSsoSettings(
    Object.fromEntries(
      Object.entries({ ISSUER: 'https://id.example.com', CLIENT_ID: 'relay', ...more }).map(([name, value]) => [
        `PTYLINE_OIDC_${name}`,
        value,
      ]),
    ),
  );
const person = (claims) => ({ iss: 'https://id.example.com', sub: '1234', ...claims });
const verified = (email) => person({ email, email_verified: true });

test('settings are read as people type them, and none means off', () => {
  expect(readSsoSettings({ PTYLINE_OIDC_ISSUER: '' })).toBeUndefined();
  expect(
    read({ DOMAINS: ' @Example.com, bücher.example ', GROUPS: 'Site Reliability , ops', SCOPES: 'email' }),
  ).toMatchObject({
    domains: ['example.com', 'xn--bcher-kva.example'],
    groups: ['Site Reliability', 'ops'],
    scopes: 'openid email',
    name: 'id.example.com',
  });
  expect(read({ ALLOW_ANYONE: 'true' })).toMatchObject({ domains: [], groups: [] });
});

test.each([
  [{}, 'must say who may sign in'],
  [{ DOMAINS: ' , ', GROUPS: ',', ALLOW_ANYONE: 'false' }, 'must say who may sign in'],
  [{ DOMAINS: '*' }, 'no wildcard'],
  [{ DOMAINS: 'example.com,gmail.com' }, 'anyone can get an address'],
  [{ DOMAINS: 'example.com', GROUP: 'ops' }, 'PTYLINE_OIDC_GROUP is not a setting'],
  [{ DOMAINS: 'example.com', CLIENT_ID: '' }, 'PTYLINE_OIDC_CLIENT_ID is not set'],
  [{ DOMAINS: 'example.com', ISSUER: 'http://id.example.com' }, 'must be an https address'],
])('the settings %j are refused', (settings, message) => {
  expect(() => read(settings)).toThrow(message);
});

test('a domain is matched whole, and only on a verified address', () => {
  const settings = read({ DOMAINS: 'example.com' });
  expect(admit(settings, verified('Oncall@EXAMPLE.com'))).toMatchObject({ name: 'Oncall', subject: '1234' });
  for (const email of [
    'a@notexample.com',
    'a@sub.example.com',
    'a@example.com.test',
    '"a@example.com"@example.org',
    'example.com',
  ])
    expect(() => admit(settings, verified(email)), email).toThrow('does not allow that domain');
  for (const email_verified of [false, 'false', undefined])
    expect(() => admit(settings, person({ email: 'a@example.com', email_verified }))).toThrow('verified');
  expect(() => admit(settings, person({ preferred_username: 'a@example.com' }))).toThrow('no e-mail address');
});

test('a group is matched whole, in the claim that is named', () => {
  const settings = read({ GROUPS: 'ops', GROUPS_CLAIM: 'roles' });
  for (const roles of [['dev', 'ops'], 'ops']) expect(admit(settings, person({ roles })).label).toBe('1234');
  for (const roles of [['devops'], 'devops', []]) expect(() => admit(settings, person({ roles }))).toThrow('no group');
  expect(() => admit(settings, person({ groups: ['ops'] }))).toThrow('no "roles" claim');
});

test.each([
  [{ preferred_username: 'On Call', email: 'other@example.com' }, 'On-Call'],
  [{ email: 'zoë+work@example.com' }, 'zoë-work'],
  [{ preferred_username: '...', name: '当番' }, '当番'],
  [{ preferred_username: 'u_0123456789abcdef' }, 'u-0123456789abcdef'],
])('%j is named %s', (claims, name) => {
  expect(admit(read({ ALLOW_ANYONE: '1' }), person(claims)).name).toBe(name);
});
