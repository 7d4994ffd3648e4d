import { once } from 'node:events';
import { createConnection } from 'node:net';
import { networkInterfaces } from 'node:os';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isRunning, Stack } from '../support/stack.ts';
import { auditFromNow, codeOf, outcome, request, rest, Wire } from '../support/wire.ts';

const PUBLIC = 'https://ptyline.example.com';

let stack, cookie, setCookies;

beforeAll(async () => {
  stack = await Stack.onPostgres();
  await stack.relay.kill('SIGTERM');
  await stack
    .service(['relay', '--port', new URL(stack.url).port, '--public-url', PUBLIC])
    .then((relay) => (stack.relay = relay));
  await stack.online();
  const response = await request(
    stack.url,
    'auth.redeem',
    { code: codeOf(stack.relay.ready.loginUrl), cookie: true },
    { headers: { origin: PUBLIC } },
  );
  setCookies = response.headers.getSetCookie();
  cookie = setCookies.map((line) => line.split(';')[0]).join('; ');
  expect(await response.json()).not.toHaveProperty('refreshToken');
});
afterAll(() => stack?.close());

describe('the login cookie', () => {
  test('is kept from scripts, other sites and plain HTTP', () => {
    expect(setCookies).toHaveLength(2);
    for (const line of setCookies)
      expect(line.split('; ')).toEqual(expect.arrayContaining(['HttpOnly', 'SameSite=Strict', 'Secure']));
  });

  test.each([
    ['a foreign origin', () => 'https://other.example.com'],
    ['a null origin', () => 'null'],
    ['no origin', () => undefined],
    ['another port', () => 'http://127.0.0.1:1'],
    ['another port of the public name', () => `${PUBLIC}:8443`],
    ['the public name without TLS', () => PUBLIC.replace('https', 'http')],
    ['a name that only starts with the public one', () => `${PUBLIC}.example.org`],
  ])('is refused from %s, and that is audited', async (_title, origin) => {
    const headers = { cookie, ...(origin() && { origin: origin() }) };
    const audited = await auditFromNow(stack.owner);
    await expect(Wire.open(stack, { headers })).rejects.toThrow('403');
    expect(await outcome(rest(stack.url, 'workspace.create', { name: 'forged' }, { headers }))).toBe('forbidden');
    expect(await outcome(rest(stack.url, 'session.list', {}, { headers }))).toBe('forbidden');
    expect(await outcome(rest(stack.url, 'auth.refresh', {}, { headers }))).toBe('unauthenticated');
    await expect
      .poll(async () => (await audited({ outcome: 'refused' })).map(({ action }) => action).sort())
      .toEqual(['auth.connect', 'session.list', 'workspace.create']);
  });

  test.each([
    ['the public origin', () => PUBLIC],
    ['the address that was dialled', () => stack.url],
  ])('works from %s', async (_title, origin) => {
    const headers = { cookie, origin: origin() };
    expect((await Wire.as(stack, undefined, { headers })).welcome.actor.name).toBe('owner');
    expect((await request(stack.url, 'auth.refresh', {}, { headers })).headers.getSetCookie()).toHaveLength(2);
  });

  test('is not handed to a foreign origin, and the code is not used up', async () => {
    const code = codeOf((await stack.json(['web'])).link);
    const response = await request(
      stack.url,
      'auth.redeem',
      { code, cookie: true },
      { headers: { origin: 'https://other.example.com' } },
    );
    expect([response.status, response.headers.getSetCookie()]).toEqual([403, []]);
    expect(await outcome(rest(stack.url, 'auth.inspect', { code }))).toBe('ok');
  });
});

test('a token works from any origin, in hello or in a header, and never in the URL', async () => {
  const { token } = await stack.owner.call('token.create', {});
  const headers = { origin: 'https://other.example.com' };
  expect(await outcome(Wire.as(stack, token, { headers }))).toBe('ok');
  expect(await outcome(Wire.as(stack, undefined, { headers: { ...headers, authorization: `Bearer ${token}` } }))).toBe(
    'ok',
  );
  expect(await outcome(rest(stack.url, 'auth.whoami', {}, { token, headers }))).toBe('ok');
  expect(await outcome(rest(stack.url, 'auth.whoami', { token }))).toBe('unauthenticated');
});

test('links name the public URL', async () => {
  expect(stack.relay.ready.url).toBe(PUBLIC);
  expect((await stack.owner.call('user.add', { name: 'reviewer' })).link).toMatch(`${PUBLIC}/invite#`);
});

test.each(['/', '/sessions/s_any', '/assets/missing.js', '/healthz', '/api/v1/sessions', '/api/v1/nothing'])(
  '%s has a strict policy and no CORS',
  async (path) => {
    const { headers } = await fetch(stack.url + path, { headers: { origin: 'https://other.example.com' } });
    const policy = headers.get('content-security-policy').split('; ');
    expect(policy).toEqual(
      expect.arrayContaining([
        "default-src 'none'",
        "script-src 'self'",
        "connect-src 'self'",
        "frame-ancestors 'none'",
        "base-uri 'none'",
      ]),
    );
    expect(Object.fromEntries(headers)).toMatchObject({
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'no-referrer',
      'x-frame-options': 'DENY',
    });
    expect(headers.has('access-control-allow-origin')).toBe(false);
  },
);

test('the page is never cached and its assets always are, and no answer of the API is', async () => {
  const page = await fetch(`${stack.url}/sessions/s_any`);
  expect(page.headers.get('cache-control')).toBe('no-cache');
  const script = await fetch(new URL(/src="([^"]+\.js)"/.exec(await page.text())[1], stack.url));
  expect([script.status, script.headers.get('content-type'), script.headers.get('cache-control')]).toEqual([
    200,
    expect.stringContaining('javascript'),
    expect.stringContaining('immutable'),
  ]);
  const missing = await fetch(`${stack.url}/assets/missing.js`);
  expect([missing.status, missing.headers.get('cache-control')]).toEqual([404, 'no-store']);
  for (const path of ['/api/v1/sessions', '/api/v1/nothing'])
    expect((await fetch(stack.url + path)).headers.get('cache-control')).toBe('no-store');
});

test('no path leads out of the web app', async () => {
  for (const path of ['/..%2frelay/main.js', '/assets/..%2f..%2frelay/main.js', '/%2e%2e%5crelay/main.js']) {
    expect(await (await fetch(stack.url + path)).text()).not.toContain('createRequire');
  }
});

test('/healthz needs no login', async () => {
  const response = await fetch(`${stack.url}/healthz`);
  expect([response.status, await response.json()]).toEqual([200, { ok: true }]);
});

test('it listens on 127.0.0.1 alone, unless told otherwise', async () => {
  const others = Object.values(networkInterfaces())
    .flat()
    .filter(({ internal, address, scopeid }) => internal && address !== '127.0.0.1' && !scopeid);
  // Linux has all of 127/8 on its loopback interface, where a wildcard listener would answer too.
  for (const host of [
    ...others.map(({ address }) => address),
    ...(process.platform === 'linux' ? ['127.0.0.2'] : []),
  ]) {
    await expect(once(createConnection({ host, port: Number(new URL(stack.url).port) }), 'connect')).rejects.toThrow(
      'ECONNREFUSED',
    );
  }
});

test('SIGTERM tells each socket why, exits with 0 and leaves the sessions running', async () => {
  const { pid, id } = await stack.session('survivor');
  const wire = await Wire.as(stack, (await stack.owner.call('token.create', {})).token);
  await wire.attach(id);
  const idle = createConnection({ host: '127.0.0.1', port: Number(new URL(stack.url).port) }).on('error', () => {});
  await once(idle, 'connect');
  await stack.relay.kill('SIGTERM');
  expect(await stack.relay.done).toBe(0);
  expect((await wire.closed()).message).toContain('shutting down');
  expect(
    stack.relay.stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ level }) => level > 30),
  ).toEqual([]);
  expect(isRunning(pid)).toBe(true);
});
