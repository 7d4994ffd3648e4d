import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { standInManager } from '../support/service-manager.ts';
import { isRunning, Machine, ROOT, seedDatabase } from '../support/stack.ts';
import { codeOf, rest } from '../support/wire.ts';

// These tests are one story, on one machine, whose paths need every kind of quoting.
let machine, manager, installed, shell;
const SECRET = 'made-up-password';

function awkwardMachine() {
  const made = new Machine({ PTYLINE_OWNER: 'owner' });
  made.home = made.env.PTYLINE_HOME = join(made.directory, `my "state" 100%h \${HOME} & <it's>`);
  return made;
}

async function verify(file) {
  const env = { PATH: process.env.PATH, HOME: machine.directory, XDG_RUNTIME_DIR: machine.directory };
  const { stdout, stderr } = await promisify(execFile)('systemd-analyze', ['--user', 'verify', file], { env });
  return `${stdout}${stderr}`.split('\n').filter((line) => line.includes('ptyline'));
}

const isSame = async () =>
  expect(await machine.json(['status', 'shell'])).toMatchObject({ alive: true, pid: shell.pid });

const isOnline = (name) =>
  expect.poll(() => machine.json(['hosts'])).toContainEqual(expect.objectContaining({ name, online: true }));

beforeAll(() => {
  machine = awkwardMachine();
  manager = standInManager(machine);
  seedDatabase(machine);
  machine.bin = join(machine.directory, 'pty line %n ${USER}');
  symlinkSync(join(ROOT, 'bin/ptyline.js'), machine.bin);
});
afterAll(() => machine?.close());

test('up install takes over from a running up, with its port and sessions, and the link goes to the person alone', async () => {
  const up = await machine.service(['up', '--port', '0'], { env: { PTYLINE_ACCESS_TTL: '20m' } });
  shell = await machine.json(['start', '-s', 'shell', '--', 'cat']);
  expect((await machine.error(['up', 'install'])).message).toContain('has PTYLINE_ACCESS_TTL set');
  expect((await machine.error(['host', 'install'])).message).toContain('ptyline up install');

  const env = { PTYLINE_ACCESS_TTL: '20m', PGPASSWORD: SECRET, PTYLINE_TOKEN: 'own-token', UNRELATED: 'x' };
  installed = await machine.json(['up', 'install', '--trust-proxy'], { env });
  expect([installed, await up.done]).toMatchObject([{ ready: true, lingering: true, url: up.ready.url }, 0]);
  await isSame();
  expect((await rest(installed.url, 'auth.redeem', { code: codeOf(installed.loginUrl) })).user.name).toBe('owner');
  expect(manager.read('journal')).toContain('ptyline is running at');
  expect(manager.read('journal')).not.toMatch(/login#/);
  expect(manager.read('calls')).toContain(`systemctl --user enable ${installed.service}`);
});

test('the unit passes systemd-analyze verify, and secrets are only in a private file', async () => {
  const [unit, record] = [readFileSync(installed.file, 'utf8'), join(machine.home, 'service.json')];
  expect(await verify(installed.file)).toEqual([]);
  expect(unit).toMatch(/^ExecStart=.* up --port \d+ --trust-proxy loopback --service$/m);
  expect(unit).toMatch(/^OOMPolicy=continue$/m);
  expect(unit + manager.read('journal')).not.toContain(SECRET);
  expect(statSync(record).mode & 0o777).toBe(0o600);
  expect(readFileSync(record, 'utf8')).toContain(SECRET);
  expect(readFileSync(record, 'utf8')).not.toMatch(/own-token|UNRELATED/);
  const { expiresAt } = await rest(installed.url, 'auth.redeem', { code: codeOf((await machine.json(['web'])).link) });
  expect((await machine.json(['recover'])).link).toContain(installed.url);
  expect(Date.parse(expiresAt) - Date.now()).toBeGreaterThan(16 * 60_000);
});

test('a wrong setting changes nothing, and a start that fails brings back the service as it was', async () => {
  const files = () => [installed.file, join(machine.home, 'service.json')].map((file) => readFileSync(file, 'utf8'));
  const [before, pid] = [files(), manager.read('pid')];
  // This one is started by the service, so it is among the processes that a manager could end.
  await machine.ok(['stop', 'shell']);
  shell = await machine.json(['start', '-s', 'shell', '--', 'cat']);
  expect(await machine.error(['up', 'install', '--tls-cert', 'none.pem'])).toMatchObject({ exit: 2 });
  expect(manager.read('pid')).toBe(pid);

  const taken = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => taken.close());
  await once(taken, 'listening');
  const { message } = await machine.error(['up', 'install', '--port', String(taken.address().port)]);
  expect(message).toMatch(/already in use.*\nThe service is back on its earlier settings/);
  expect(files()).toEqual(before);
  expect(manager.read('pid')).not.toBe(pid);
  await isSame();
});

test('on macOS, host install enrols from an npx cache, and a repeat from a bare shell keeps settings and sessions', async () => {
  const mac = awkwardMachine();
  onTestFinished(() => mac.close());
  const launchd = standInManager(mac);
  const cache = join(mac.directory, '.npm/_npx/0123abcd');
  for (const part of ['bin', 'dist/cli', 'dist/host', 'package.json'])
    cpSync(join(ROOT, part), join(cache, 'node_modules/ptyline', part), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules/node-pty'), join(cache, 'node_modules/node-pty'));
  mkdirSync(join(cache, 'node_modules/.bin'));
  symlinkSync('../ptyline/bin/ptyline.js', (mac.bin = join(cache, 'node_modules/.bin/ptyline')));
  const darwin = join(mac.directory, 'darwin.cjs');
  writeFileSync(darwin, "Object.defineProperty(process, 'platform', { value: 'darwin' });");
  const nodeFlags = ['--require', darwin];

  const { code } = await machine.json(['host', 'enroll', '--name', 'mac']);
  const command = ['host', 'install', '--url', installed.url, '--code', code];
  const { file } = await mac.json(command, {
    nodeFlags,
    env: { PTYLINE_SCROLLBACK: '77', PGPASSWORD: SECRET },
  });
  expect(file).toMatch(/Library\/LaunchAgents\/ptyline-host-\w+\.plist$/);
  expect(readFileSync(file, 'utf8')).not.toMatch(new RegExp(`_npx|${code}`));
  rmSync(cache, { recursive: true });
  await isOnline('mac');
  const { pid } = await machine.json(['start', '-s', 'far', '--host', 'mac', '--', 'cat']);

  mac.bin = join(ROOT, 'bin/ptyline.js');
  expect(await mac.ok(command, { nodeFlags })).toMatch(/It has PTYLINE_SCROLLBACK from .*service\.json/);
  await isOnline('mac');
  expect(await machine.json(['status', 'far'])).toMatchObject({ alive: true, pid });
  expect(await mac.json(['host', 'uninstall'], { nodeFlags })).toMatchObject({ removed: true });
  expect([existsSync(file), launchd.read('pid'), isRunning(pid)]).toEqual([false, '', true]);
});

test('uninstall stops the service and no session, and can be repeated', async () => {
  const pids = ['relay', 'host'].map((service) => machine.pidOf(service));
  expect(await machine.ok(['host', 'uninstall'])).toContain('run: ptyline up uninstall');
  expect(await machine.json(['up', 'uninstall'])).toEqual({ removed: true, service: installed.service });
  expect([...pids, shell.pid].map(isRunning)).toEqual([false, false, true]);
  expect([installed.file, join(machine.home, 'service.json')].filter(existsSync)).toEqual([]);
  expect(await machine.json(['up', 'uninstall'])).toEqual({ removed: false, service: null });
});

test('with no user manager it writes the unit and says what to do; where lingering is refused, it prints the command', async () => {
  const bare = { env: { PATH: machine.directory, NODE_EXTRA_CA_CERTS: '/dev/null' } };
  expect(await machine.error(['host', 'install'], bare)).toMatchObject({
    exit: 1,
    message: expect.stringMatching(/has no systemd[^]*NODE_EXTRA_CA_CERTS=.* host --service$/),
  });
  expect(await machine.ok(['host', 'uninstall'], bare)).toContain('stopped nothing');

  manager.set('absent', true);
  const { message, exit } = await machine.error(['host', 'install']);
  expect([exit, message]).toEqual([1, expect.stringMatching(/sudo loginctl enable-linger[^]*host --service$/)]);
  expect(await verify(/^Wrote (.*?), and/.exec(message)[1])).toEqual([]);

  for (const [name, on] of Object.entries({ absent: false, lingering: false, strict: true })) manager.set(name, on);
  expect(await machine.ok(['host', 'install'])).toMatch(/not online[^]*\n {2}sudo loginctl enable-linger \S+\n$/);
  expect(await machine.json(['--local', 'status', 'shell'])).toMatchObject({ alive: true, pid: shell.pid });

  // The host runs, as it would under another supervisor.
  manager.set('absent', true);
  const { checks } = JSON.parse((await machine.run(['doctor', '--local', '--json', '--timeout', '60s'])).stdout);
  expect(checks).toContainEqual(expect.objectContaining({ name: 'service', status: 'skip' }));
});
