import { once } from 'node:events';
import { copyFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer, request } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { freePort } from '@ptyline/system';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { openConnection } from '../../packages/client/src/connection.ts';
import { wayTo } from '../../packages/client/src/network.ts';
import { makeAuthority } from '../support/authority.ts';
import { standInManager } from '../support/service-manager.ts';
import { Machine, seedDatabase, waitFor } from '../support/stack.ts';
import { codeOf } from '../support/wire.ts';

// `home` runs `up` with a private CA's certificate for localhost. `far` gets to it only through a proxy.
let home, far, authority, files, up, port, proxy, hidden;
const PASSWORD = 'p@ss/w#rd';
const TRUSTED = '127.0.0.2';

async function listening(server) {
  const sockets = new Set();
  await once(server.on('connection', (socket) => sockets.add(socket)).listen(0, '127.0.0.1'), 'listening');
  home.onClose(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return server.address().port;
}

function serve({ cert, key }) {
  copyFileSync(cert, files.cert);
  copyFileSync(key, files.key);
}

/** A POST to the relay on a new connection. */
async function post(path, body, { localAddress, headers } = {}) {
  const tls = { ca: readFileSync(authority.ca), servername: 'localhost', agent: false };
  const asking = request(`https://127.0.0.1:${port}/api/v1/${path}`, { ...tls, method: 'POST', localAddress, headers });
  const [response] = await once(asking.end(JSON.stringify(body)), 'response');
  const { serialNumber } = response.socket.getPeerCertificate();
  return { status: response.resume().statusCode, cookies: response.headers['set-cookie'], serialNumber };
}

beforeAll(async () => {
  [home, far] = [new Machine({ PTYLINE_OWNER: 'owner' }), new Machine()];
  [home, far].forEach(standInManager);
  seedDatabase(home);
  authority = makeAuthority(home.directory);
  files = { cert: join(home.directory, 'cert.pem'), key: join(home.directory, 'key.pem') };
  serve(authority.issue());

  // Nothing listens at this address, and the proxy takes it to the relay.
  hidden = `localhost:${await freePort()}`;
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    socket.on('error', () => {});
    const allowed = headers['proxy-authorization'] === `Basic ${btoa(`me:${PASSWORD}`)}`;
    if (!allowed || url !== hidden) return socket.end(`HTTP/1.1 ${allowed ? 403 : 407} No\r\n\r\n`);
    const onward = connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket.pipe(onward.on('error', () => socket.destroy())).pipe(socket);
  });
  proxy = `127.0.0.1:${await listening(server)}`;

  const flags = ['--port', '0', '--tls-cert', 'cert.pem', '--tls-key', 'key.pem', '--trust-proxy', TRUSTED];
  up = await home.service(['up', ...flags], { env: { HTTPS_PROXY: proxy } });
  port = Number(new URL(up.ready.url).port);
});
afterAll(async () => {
  await far?.close();
  await home?.close();
});

test('its links have the name in its certificate, and its own host and CLI need no CA and no proxy', async () => {
  expect(up.ready.loginUrl).toMatch(`https://localhost:${port}/login#`);
  expect(await home.json(['hosts'], { env: { HTTPS_PROXY: proxy } })).toMatchObject([{ online: true }]);
});

test('only a trusted proxy says who is calling, and at which origin', async () => {
  const forwarded = { 'x-forwarded-for': '192.0.2.1, 192.0.2.9', 'x-forwarded-host': 'term.test' };
  const headers = { ...forwarded, origin: 'https://term.test' };
  const signIn = { code: codeOf(up.ready.loginUrl), cookie: true };
  const stranger = await post('auth/redeem', signIn, { headers });
  const proxied = await post('auth/redeem', signIn, { headers, localAddress: TRUSTED });
  expect([stranger.status, proxied.cookies?.[0]]).toEqual([403, expect.stringContaining('; Secure')]);
  const rows = (await home.json(['audit'])).filter(({ action }) => action === 'auth.redeem');
  expect(rows.map(({ details }) => details.address).sort()).toEqual(['127.0.0.1', '192.0.2.9']);
});

test('a host enrols, runs and uploads through a proxy with a private CA, and remembers both', async () => {
  const { code } = await home.json(['host', 'enroll', '--name', 'far']);
  const enrol = ['host', '--url', `https://${hidden}`, '--code', code];
  const env = { https_proxy: `http://me:${PASSWORD}@${proxy}` };
  const refusal = async (more) => (await far.error(enrol, { env: { ...env, ...more } })).message;
  expect(await refusal({ https_proxy: `me:wrong-secret@${proxy}` })).toBe(
    `Cannot reach https://${hidden}: the proxy ${proxy} failed: it refuses the user name or password (HTTP 407).`,
  );
  expect(await refusal({ NO_PROXY: 'example.com, localhost' })).toContain('ECONNREFUSED');
  expect(await refusal()).toContain('--ca FILE');

  const first = await far.service([...enrol, '--ca', authority.ca], { env });
  await first.kill('SIGTERM');
  far.host = await far.service(['host']);
  await waitFor('far to be online', () => far.host.stderr.includes('"online"'));
  await home.ok(['start', '-s', 'there', '--host', 'far', '--', 'sh', '-c', 'echo $((6 * 7)); cat']);
  // The CLI's socket and download go the same way, and the text has come by the host's upload.
  const cli = { PTYLINE_URL: `https://${hidden}`, PTYLINE_TOKEN: (await home.json(['token', 'create'])).token };
  await expect.poll(() => far.ok(['export', 'there', '--format', 'text'], { env: cli })).toContain('42');
  expect(first.stderr + far.host.stderr).not.toMatch(/p(@|%40)ss/);
  expect(statSync(join(far.home, 'proxy.json')).mode & 0o777).toBe(0o600);
});

test('an http:// relay is dialled directly in spite of HTTPS_PROXY, which serves only where that fails', async () => {
  const env = { HTTPS_PROXY: `http://me:${PASSWORD}@${proxy}` };
  const open = (address, more) => {
    const url = new URL(`http://${address}`);
    const way = wayTo(url, { home: { root: far.directory, relay: far.directory }, env: { ...env, ...more } });
    return openConnection(url, way, AbortSignal.timeout(30_000)).then(
      (socket) => [socket.remotePort, socket.destroy()][0],
      ({ message }) => message,
    );
  };
  const near = `127.0.0.1:${port}`;
  expect(await open(near)).toBe(port);
  expect(`127.0.0.1:${await open(hidden)}`).toBe(proxy);
  expect(await open(hidden, { HTTPS_PROXY: proxy })).toMatch(/ECONNREFUSED.*, and the proxy .* wants a password/);
  expect(await open(near, { HTTP_PROXY: env.HTTPS_PROXY })).toContain(`HTTP 403 to CONNECT ${near}`);
});

test('a renewed certificate is served with no connection lost, and half a renewal is not', async () => {
  const serial = async () => (await post('auth/inspect', {})).serialNumber;
  const [before, renewed, logged] = [await serial(), authority.issue(), up.stderr.length];
  copyFileSync(renewed.cert, files.cert);
  await waitFor('the warning', () => up.stderr.includes('does not belong to the certificate'));
  expect(await serial()).toBe(before);
  serve(renewed);
  await expect.poll(serial).not.toBe(before);
  expect(await home.json(['hosts'])).toMatchObject([{ online: true }, { online: true }]);
  expect(up.stderr.slice(logged) + far.host.stderr).not.toContain('offline');
});

describe('doctor', () => {
  async function doctor(machine, args = [], env = {}) {
    const { code, stdout } = await machine.run(['doctor', '--json', '--timeout', '60s', ...args], { env });
    const { ok, checks } = JSON.parse(stdout);
    const wrong = checks.filter(({ status }) => /warn|fail/.test(status));
    expect([code, wrong.filter(({ fix }) => !fix)]).toEqual([ok ? 0 : 1, []]);
    // How full this machine's disk is, is not the test's to say.
    const ours = wrong.filter(({ name }) => name !== 'disk');
    return Object.fromEntries(ours.map(({ name, status, message, fix }) => [name, `${status}: ${message} ${fix}`]));
  }

  /** Answers /healthz as a relay does, with a clock that is `skew` seconds off. */
  const healthy = (skew) => (_request, response) =>
    response
      .writeHead(200, { date: new Date(Date.now() + skew * 1000).toUTCString() })
      .end(JSON.stringify({ ok: true, info: { version: '0.0.1' } }));

  test('through the proxy it finds only that lingering is off', async () => {
    expect(await doctor(far)).toEqual({ lingering: expect.stringMatching(/^warn: .*sudo loginctl enable-linger/) });
  });

  test('with no relay it checks this machine, and names what holds up the shell', async () => {
    const alone = new Machine();
    onTestFinished(() => alone.close());
    standInManager(alone);
    writeFileSync(join(alone.directory, '.profile'), 'echo leaving early; exit');
    expect(await doctor(alone)).toEqual({ shell: expect.stringMatching(/^fail: .*did not report a prompt/) });
  });

  test('it finds a wrong clock, blocked WebSockets, an old version and a certificate near its end', async () => {
    const { cert, key } = authority.issue('localhost', 3);
    const server = createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, healthy(-600));
    expect(
      await doctor(far, ['--url', `https://localhost:${await listening(server)}`], { SHELL: '/bin/sh' }),
    ).toMatchObject({
      clock: expect.stringMatching(/^fail: This machine is (59\d|600) s ahead/),
      websockets: expect.stringMatching(/^fail: .*proxy_set_header Upgrade/),
      versions: expect.stringMatching(/^warn: .*the relay is 0\.0\.1/),
      certificate: expect.stringMatching(/^warn: .*expires on/),
      shell: expect.stringMatching(/^warn: \/bin\/sh has no integration/),
    });
  });

  test("it finds an unknown CA at the public address of this machine's relay", async () => {
    const found = await doctor(home);
    expect(found.certificate).toMatch(/^fail: .*localhost.*Test CA, is not trusted.*--ca FILE/);
    expect(Object.keys(found)).toEqual(['certificate', 'lingering']);
  });

  test('it gives up on a relay that hangs', async () => {
    const server = createServer(() => {});
    new WebSocketServer({ server, autoPong: false });
    const found = await doctor(far, ['--url', `127.0.0.1:${await listening(server)}`, '--timeout', '300ms']);
    expect(found.reachability).toMatch(/^fail: Cannot reach .*no answer in time/);
  });
});
