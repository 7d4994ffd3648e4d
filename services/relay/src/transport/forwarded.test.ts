import { expect, test } from 'vitest';
import { readTrust, senderOf } from './forwarded.ts';

const sender = (trusted, remoteAddress, headers) =>
  senderOf(readTrust(trusted), { socket: { remoteAddress }, headers });

test.each([
  [undefined, '127.0.0.1', '192.0.2.1', '127.0.0.1'],
  ['off', '127.0.0.1', '192.0.2.1', '127.0.0.1'],
  ['loopback', '192.0.2.7', '192.0.2.1', '192.0.2.7'],
  ['loopback', '::ffff:127.0.0.1', '192.0.2.1', '192.0.2.1'],
  ['true', '::1', '127.0.0.1, 192.0.2.1:5000', '192.0.2.1'],
  ['loopback, 10.0.0.0/8', '::1', '192.0.2.1,[2001:db8::1]:443, 10.0.0.4', '2001:db8::1'],
  ['loopback', '127.0.0.1', '192.0.2.1, unknown', '127.0.0.1'],
  ['loopback', '127.0.0.1', undefined, '127.0.0.1'],
])('trusting %s, %s forwarding for %s is %s', (trusted, peer, list, address) => {
  expect(sender(trusted, peer, { 'x-forwarded-for': list }).address).toBe(address);
});

test('the scheme and the host are believed only from a trusted proxy', () => {
  const headers = { host: 'inner', 'x-forwarded-proto': 'https, http', 'x-forwarded-host': 'outer' };
  const seen = ['10.0.0.1', '10.0.0.2'].map((peer) => sender('10.0.0.1', peer, headers));
  expect(seen.map(({ secure, header }) => [secure, header('host')])).toEqual([
    [true, 'outer'],
    [false, 'inner'],
  ]);
});

test.each(['proxy.example.com', '10.0.0.0/33', '*'])('%s is refused as a proxy to trust', (text) => {
  expect(() => readTrust(text)).toThrow(`"${text}" is not`);
});
