import { expect, test } from 'vitest';
import { readSettings } from './settings.ts';

const read = (env, flags = {}) => readSettings({ home: { relay: '/state/relay' }, env, ...flags });

test('the defaults are loopback and an embedded database, and an empty variable is an unset one', () => {
  expect(read({ PTYLINE_PORT: '', DATABASE_URL: '' })).toEqual({
    ai: { timeout: 30_000, rate: 300, fetch },
    databaseGrace: 300_000,
    port: 7420,
    recordingQuota: 10 * 1024 ** 3,
    listen: '127.0.0.1',
    keyring: '/state/relay/keyring.json',
    accessTtl: 900_000,
    approvalTtl: 900_000,
    heartbeat: 15_000,
    offlineAfter: 120_000,
    auditedRefusals: 300,
    logLevel: 'info',
  });
});

test('flags beat the environment', () => {
  const env = { PTYLINE_PORT: '8000', PTYLINE_LISTEN: 'localhost', PTYLINE_PUBLIC_URL: 'https://a.example.com' };
  expect(read(env)).toMatchObject({ port: 8000, listen: 'localhost', publicUrl: 'https://a.example.com' });
  expect(read(env, { port: 0, listen: '[::1]', publicUrl: 'https://B.example.com:443/' })).toMatchObject({
    port: 0,
    listen: '::1',
    publicUrl: 'https://b.example.com',
  });
});

test('an empty --listen, as from an unset shell variable, never means every address', () => {
  for (const listen of ['', '[]']) expect(() => read({}, { listen })).toThrow('address to listen on');
});

test.each([
  ['PTYLINE_PORT', '65536'],
  ['PTYLINE_PORT', 'http'],
  ['PTYLINE_METRICS_PORT', '0.0.0.0:9420'],
  ['PTYLINE_ACCESS_TTL', 'soon'],
  ['PTYLINE_ACCESS_TTL', '1s'],
  ['PTYLINE_ACCESS_TTL', '2d'],
  ['PTYLINE_LOG_LEVEL', 'loud'],
  ['PTYLINE_OWNER', 'two words'],
])('%s=%s is refused by name', (name, value) => {
  expect(() => read({ [name]: value })).toThrow(name);
});

test.each(['example.com', 'ftp://example.com'])('the public URL %s is refused', (publicUrl) => {
  expect(() => read({}, { publicUrl })).toThrow(`"${publicUrl}" is not`);
});
