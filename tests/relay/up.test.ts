import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '@ptyline/system';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isRunning, Machine, seedDatabase, waitFor } from '../support/stack.ts';
import { codeOf, rest } from '../support/wire.ts';

// These tests are one story, on one machine.
let machine, up, onDemand, early, shell;

const online = () =>
  waitFor('the host to be online', async () =>
    (await machine.run(['hosts', '--json'])).stdout.includes('"online":true'),
  );

beforeAll(async () => {
  machine = new Machine({ PTYLINE_OWNER: 'owner' });
  seedDatabase(machine);
  early = await machine.json(['start', '-s', 'early', '--', 'cat']);
  onDemand = machine.pidOf('host');
  up = await machine.service(['up', '--port', '0']);
});
afterAll(() => machine?.close());

test('the ready line is all of stdout, and comes once the host is online and the CLI is signed in', async () => {
  const { url, loginUrl } = up.ready;
  expect(JSON.parse(up.stdout)).toEqual({
    url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
    loginUrl,
    pids: { relay: machine.pidOf('relay'), host: machine.pidOf('host') },
  });
  expect(await machine.json(['hosts'])).toMatchObject([{ online: true, owner: 'owner' }]);
  expect(await machine.ok(['whoami'])).toBe(`owner (relay admin) at ${url}\n`);
  expect((await rest(url, 'auth.redeem', { code: codeOf(loginUrl) })).user.name).toBe('owner');
});

test('it takes over from an on-demand host, whose sessions stay local until moved', async () => {
  await expect.poll(() => isRunning(onDemand)).toBe(false);
  expect([await machine.json(['ls']), await machine.json(['audit', '-s', 'early'])]).toEqual([[], []]);
  expect(await machine.json(['ls', '--local'])).toMatchObject([{ name: 'early', alive: true, pid: early.pid }]);
  expect(await machine.error(['status', 'early'])).toMatchObject({ code: 'not_found' });
  expect(await machine.json(['move', '-s', 'early', 'private'])).toMatchObject({ pid: early.pid, workspace: '@owner' });
  shell = await machine.json(['start', '-s', 'shell', '--', 'cat']);
});

test('its state is private', () => {
  const mode = (path) => statSync(join(machine.home, path)).mode & 0o777;
  expect(['.', 'host'].map(mode)).toEqual([0o700, 0o700]);
  for (const path of [
    ...readdirSync(machine.home).filter((name) => name.includes('.')),
    'relay/keyring.json',
    'host/enrolment.json',
  ])
    expect(mode(path), path).toBe(0o600);
});

test.each(['relay', 'host'])('it starts a killed %s again, and the session is the same', async (service) => {
  const killed = machine.pidOf(service);
  process.kill(killed, 'SIGKILL');
  await waitFor(`a new ${service}`, () => ![0, killed].includes(machine.pidOf(service)));
  await online();
  expect(await machine.json(['status', 'shell'])).toMatchObject({ alive: true, pid: shell.pid });
  expect(up.stderr).toContain(`The ${service} ended. Starting it again`);
  expect(JSON.parse(up.stdout)).toEqual(up.ready);
});

test('a second one on the same home fails, and leaves the first alone', async () => {
  expect(await machine.error(['up', '--port', '0'])).toMatchObject({
    exit: 1,
    message: expect.stringContaining('Another relay'),
  });
  expect(await machine.json(['hosts'])).toMatchObject([{ online: true }]);
});

test('SIGTERM ends both services and no session, and the error then shows the --local command', async () => {
  const services = ['relay', 'host'].map((service) => machine.pidOf(service));
  await up.kill('SIGTERM');
  expect([await up.done, ...services.map(isRunning), isRunning(shell.pid)]).toEqual([0, false, false, true]);

  const { code, stdout, stderr } = await machine.run(['write', '-s', 'shell', 'two words']);
  expect([code, stdout, stderr]).toEqual([
    1,
    '',
    expect.stringContaining("ptyline --local write -s shell 'two words'"),
  ]);
  expect((await machine.run(['share'])).stderr).toContain('not running. Start it again, with "ptyline up"');
  expect(await machine.json(['--local', 'status', 'shell'])).toMatchObject({ alive: true, outputBytes: 0 });
});

test('a later run on another port keeps the login, the host and the sessions', async () => {
  const port = await freePort();
  up = await machine.service(['up'], { env: { PTYLINE_PORT: String(port) } });
  expect(up.ready.url).toBe(`http://127.0.0.1:${port}`);
  expect(await machine.json(['hosts'])).toMatchObject([{ online: true }]);
  expect(await machine.json(['ls'])).toMatchObject([{ name: 'early' }, { name: 'shell', alive: true, pid: shell.pid }]);
  expect(await machine.json(['token', 'list'])).toHaveLength(2);
});

test('host stop is not undone, and the relay goes on', async () => {
  expect(await machine.json(['host', 'stop'])).toEqual({ stopped: true, pid: up.ready.pids.host });
  expect(await machine.json(['hosts'])).toMatchObject([{ online: false }]);
  expect(await machine.error(['status', 'shell'])).toMatchObject({ code: 'host_offline', exit: 1 });
  expect(await machine.json(['host', 'stop'])).toEqual({ stopped: false, pid: null });
  expect([up.stderr.includes('Starting it again'), isRunning(shell.pid)]).toEqual([false, true]);
});

test('killing it leaves no relay behind', async () => {
  await up.kill();
  await expect.poll(() => isRunning(up.ready.pids.relay)).toBe(false);
});
