import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isRunning, Machine, waitFor } from '../support/machine.ts';
import { outputOf, sh, statusWhen } from '../support/view.ts';

const MiB = 1024 * 1024;
const SMALL = { PTYLINE_TAIL_MB: '2', PTYLINE_SPOOL_MB: '6' };
/** Lines of 1 KiB, numbered, which an emulator gets through quickly. */
const kibs = (count) => `awk 'BEGIN { for (i = 1; i <= ${count}; i++) printf "%01022d\\n", i }'`;
const AWAIT_GO = 'until [ -e go ]; do sleep 0.05; done';

/** A host of its own, with one session that is under test and one that must not suffer. */
async function setUp(script, env) {
  const machine = new Machine(env);
  onTestFinished(() => machine.close());
  let host = await machine.service(['host']);
  const client = await machine.localClient();
  const session = await client.call('session.start', { name: 'it', command: sh(script) });
  await client.call('session.start', { name: 'bystander', command: sh('echo fine; cat') });
  const directory = join(machine.home, 'host/sessions', session.id);
  const logs = () =>
    readdirSync(directory)
      .filter((name) => name.endsWith('.log'))
      .map((name) => join(directory, name));
  return {
    machine,
    client,
    session,
    directory,
    logs,
    logBytes: () => logs().reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0),
    touch: (name) => writeFileSync(join(machine.directory, name), ''),
    has: (name) => readdirSync(machine.directory).includes(name),
    screen: async (name = 'it') => (await client.call('session.view', { session: name })).lines.join('\n'),
    killHost: () => host.kill(),
    async startHost() {
      host = await machine.service(['host']);
      expect((await statusWhen(client, 'bystander', ({ outputBytes }) => outputBytes > 0)).alive).toBe(true);
      return host;
    },
  };
}

test('a log that is cut in the middle of a record is read up to there, and the cut is named', async () => {
  const it = await setUp('echo kept; read x; echo lost');
  await expect.poll(it.screen).toContain('kept');
  const cut = it.logBytes() + 10;
  const holder = Number(spawnSync('ps', ['-o', 'ppid=', '-p', String(it.session.pid)]).stdout);
  await it.client.call('session.write', { session: 'it', data: '\r' });
  await waitFor('the holder to end', () => !isRunning(holder));
  await it.killHost();
  truncateSync(it.logs()[0], cut);
  await it.startHost();
  expect(await it.machine.json(['status', '-s', 'it'])).toMatchObject({
    state: 'lost',
    exitCode: null,
    warning: expect.stringContaining('in the middle of a record'),
  });
  expect(await it.machine.ok(['output', '-s', 'it'])).toBe('kept\r\n');
});

test('with a damaged checkpoint the screen is rebuilt from the log', async () => {
  const it = await setUp(`${kibs(2000)}; echo done; cat`, SMALL);
  await expect.poll(it.screen).toContain('done');
  const before = await it.screen();
  await it.killHost();
  const path = join(it.directory, 'checkpoint');
  writeFileSync(path, readFileSync(path).subarray(0, 100));
  await it.startHost();
  expect((await it.machine.json(['status', '-s', 'it'])).warning).toContain('checkpoint is damaged');
  expect(await it.screen()).toBe(before);
});

test.each([
  ['cut', '{"format": 1, "id'],
  ['hollow', '{"format": 1}'],
])('a session whose session.json is %s can still be read, typed into and stopped', async (_kind, text) => {
  const it = await setUp('echo still here; cat');
  await it.killHost();
  writeFileSync(join(it.directory, 'session.json'), text);
  await it.startHost();
  const { id, pid } = it.session;
  expect(await it.machine.json(['status', '-s', id])).toMatchObject({
    alive: true,
    pid,
    warning: expect.stringContaining('session.json'),
  });
  await it.client.call('session.write', { session: id, data: 'typed' });
  await expect.poll(() => it.screen(id)).toContain('still here\ntyped');
  await it.machine.ok(['stop', id]);
  expect(isRunning(pid)).toBe(false);
});

test('state that could not be stored is stored once it can be', async () => {
  const it = await setUp('cat');
  const path = join(it.directory, 'session.json');
  rmSync(path);
  mkdirSync(path);
  expect((await it.client.call('session.rename', { session: 'it', name: 'later' })).warning).toContain(
    'Its state cannot be stored',
  );
  rmSync(path, { recursive: true });
  await statusWhen(it.client, 'later', ({ warning }) => warning === null);
  expect(JSON.parse(readFileSync(path, 'utf8')).name).toBe('later');
});

test('typing that is in the journal is not counted again from outdated state', async () => {
  const it = await setUp('cat');
  const path = join(it.directory, 'session.json');
  const outdated = readFileSync(path);
  await it.client.call('session.write', { session: 'it', data: 'abc' });
  await it.killHost();
  writeFileSync(path, outdated);
  await it.startHost();
  expect(await it.client.call('audit.list', { action: 'session.input' })).toMatchObject([
    { actor: { kind: 'local' }, details: { bytes: 3 } },
  ]);
});

test('only a bounded tail is kept, and the next host still has the screen and its modes', async () => {
  const it = await setUp(`printf '\\033]2;early\\007'; ${kibs(12 * 1024)}; echo done; cat`, SMALL);
  await expect.poll(it.screen, { timeout: 90_000 }).toContain('done');
  const before = await it.screen();
  expect(it.logBytes()).toBeLessThan(6 * MiB);
  await it.killHost();
  await it.startHost();
  expect([await it.screen(), (await it.machine.json(['status', '-s', 'it'])).title]).toEqual([before, 'early']);
  const { bytes, stderr } = await it.machine.run(['output', '-s', 'it']);
  expect(bytes.length).toBeGreaterThanOrEqual(2 * MiB);
  expect(stderr).toContain(`${12 * MiB + 16 - bytes.length} bytes before offset`);
});

test('at the cap with no host, the program goes on and the log gets a labelled gap', async () => {
  const it = await setUp(`${AWAIT_GO}; ${kibs(8 * 1024)}; echo done; touch finished; cat`, SMALL);
  await it.killHost();
  it.touch('go');
  await waitFor('the program to finish', () => it.has('finished'));
  expect(it.logBytes()).toBeLessThanOrEqual(6 * MiB);
  await it.startHost();
  await expect.poll(it.screen).toContain('8192\ndone');
  const { outputBytes } = await statusWhen(it.client, 'it', ({ warning }) =>
    warning?.includes('were not logged: the spool is at its cap'),
  );
  const [gap, ...others] = await it.client.call('audit.list', { action: 'session.gap' });
  expect([outputBytes, gap.details.bytes > MiB, others]).toEqual([8 * MiB + 6, true, []]);
  expect((await it.machine.run(['output', '-s', 'it'])).stderr).toContain(`${gap.details.bytes} bytes before offset`);

  // As when a host dies before its first checkpoint after the gap.
  await it.killHost();
  rmSync(join(it.directory, 'checkpoint'), { force: true });
  await it.startHost();
  expect(await it.client.call('audit.list', { action: 'session.gap' })).toEqual([gap]);
});

test('at the cap, a strict spool pauses the program until a host makes room', async () => {
  const it = await setUp(`${AWAIT_GO}; ${kibs(8 * 1024)}; echo done; touch finished; cat`, {
    ...SMALL,
    PTYLINE_SPOOL_STRICT: 'true',
  });
  await it.killHost();
  it.touch('go');
  await waitFor('the spool to fill', () => it.logBytes() > 6 * MiB - 128 * 1024);
  await it.machine.ok(['--version']);
  expect(it.has('finished')).toBe(false);
  await it.startHost();
  await expect.poll(it.screen).toContain('8192\ndone');
  expect(await it.client.call('audit.list', { action: 'session.gap' })).toEqual([]);
  const kept = String(await outputOf(it.client, 'it'))
    .split('\r\n')
    .slice(1, -2)
    .map(Number);
  expect(kept).toEqual(kept.map((_, index) => 8193 - kept.length + index));
});

test('when the disk takes no more, live output goes on and the status says why', async () => {
  const machine = new Machine();
  onTestFinished(() => machine.close());
  // A limit on file size fails writes as a full disk does, and any user may set one.
  const host = machine.program([
    'bash',
    '-c',
    'ulimit -f 256; exec "$@"',
    'bash',
    process.execPath,
    machine.bin,
    'host',
  ]);
  await host.shows('The host is running');
  const client = await machine.localClient();
  await client.call('session.start', { name: 'full', command: sh(`${kibs(2000)}; echo done; read x; exit 5`) });
  await expect.poll(async () => (await client.call('session.view', { session: 'full' })).lines).toContain('done');
  expect((await machine.json(['status', '-s', 'full'])).warning).toMatch(/not being logged.*too large/);
  expect(await machine.ok(['output', '-s', 'full', '--tail', '2'])).toBe(`${'2000'.padStart(1022, '0')}\r\ndone\r\n`);
  await client.call('session.write', { session: 'full', data: '\r' });
  expect((await statusWhen(client, 'full', ({ alive }) => !alive)).exitCode).toBe(5);
});
