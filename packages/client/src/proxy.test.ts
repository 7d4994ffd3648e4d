import { unescape } from 'node:querystring';
import { expect, test } from 'vitest';
import { proxyFor } from './proxy.ts';

const via = (relay, env) => {
  const proxy = proxyFor(new URL(relay), env);
  return proxy && `${proxy.spare ? 'spare ' : ''}${proxy.url.origin}`;
};
const HTTPS_PROXY = 'proxy.test:3128';

test('lower case beats upper case, HTTP_PROXY is for http alone, and an empty one means none', () => {
  const env = { HTTPS_PROXY, https_proxy: 'https://lower.test/', HTTP_PROXY: 'http://plain.test:8080' };
  expect([via('https://a.test', env), via('http://a.test', env)]).toEqual(['https://lower.test', env.HTTP_PROXY]);
  expect(via('http://a.test', { HTTPS_PROXY })).toBe('spare http://proxy.test:3128');
  expect(via('http://a.test', { HTTPS_PROXY: 'socks5://proxy.test' })).toBeNull();
  expect([via('https://a.test', { HTTPS_PROXY: '' }), via('https://a.test', { HTTP_PROXY: 'x' })]).toEqual([
    null,
    undefined,
  ]);
});

test.each([
  ['*', 'https://a.test', true],
  ['other.test, A.TEST', 'https://relay.a.test', true],
  ['.a.test', 'https://a.test', true],
  ['*.a.test', 'https://relay.a.test', true],
  ['a.test', 'https://nota.test', false],
  ['a.test:443', 'https://a.test', true],
  ['a.test:8443', 'https://a.test', false],
  ['10.0.0.0/8', 'https://10.1.2.3', true],
  ['2.3', 'https://10.1.2.4', false],
  ['fd00::/8', 'https://[fd00::1]', true],
  ['[fd00::1]:443', 'https://[fd00::1]', true],
  [',', 'https://a.test', false],
])('NO_PROXY=%s exempts %s: %s', (list, relay, exempt) => {
  for (const name of ['NO_PROXY', 'no_proxy']) expect(via(relay, { HTTPS_PROXY, [name]: list }) === null).toBe(exempt);
});

test('loopback never goes to a proxy on another machine', () => {
  for (const each of [HTTPS_PROXY, 'socks5://127.0.0.1:1080'])
    expect(via('http://localhost:7420', { HTTPS_PROXY: each })).toBeNull();
});

test.each([
  ['p%40ss%3A', 'p@ss:'],
  ['p@ss/w#rd?:', 'p@ss/w#rd?:'],
  ['100%', '100%'],
])('the password %s is %s', (typed, meant) => {
  const { url: proxy } = proxyFor(new URL('https://a.test'), { HTTPS_PROXY: ` http://me:${typed}@proxy.test:3128/ ` });
  expect([proxy.host, proxy.username, unescape(proxy.password)]).toEqual(['proxy.test:3128', 'me', meant]);
});

test.each(['socks5://me:secret@proxy.test', 'http://me:secret@proxy.test:port', 'me:secret'])(
  '%s is refused, and not quoted',
  (value) => expect(() => via('https://a.test', { HTTPS_PROXY: value })).toThrow(/^HTTPS_PROXY must be(?!.*secret)/),
);
