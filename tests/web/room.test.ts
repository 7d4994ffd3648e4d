import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PtylineError } from '@ptyline/protocol';
import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { BASH, isRunning, waitFor } from '../support/stack.ts';
import { outcome, rest, Wire } from '../support/wire.ts';
import type { Tab } from './browser.ts';
import { useScene } from './scene.ts';

const scene = useScene();
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const CHORD = process.platform === 'darwin' ? 'Meta' : 'Control+Shift';

const status = (session: string) => scene.owner.call('session.status', { session });
const exec = (session: string, command: string) => scene.owner.call('run.exec', { session, command });
const pane = ({ page }: Tab, name: string): Locator => page.getByRole('region', { name, exact: true });
const press = ({ page }: Tab, key: string) => page.keyboard.press(`${CHORD}+${key}`);

async function shell(name: string, more = {}): Promise<string> {
  const { id } = await scene.stack.session(name, BASH, more);
  await scene.owner.call('session.wait', { session: id, prompt: true });
  return id;
}

/** Picks from the palette, or from the chooser that is open. */
async function pick(tab: Tab, query: string): Promise<void> {
  await tab.page.getByRole('combobox').waitFor();
  await tab.page.keyboard.type(query);
  await tab.page.keyboard.press('Enter');
}

async function command(tab: Tab, query: string): Promise<void> {
  await press(tab, 'K');
  await pick(tab, query);
}

test('a room previews, splits, resizes and remembers, and takes nothing that it was not given', async () => {
  const { owner, stack } = scene;
  const [api, db] = [await shell('api'), await shell('db')];
  const keys = (await stack.session('keys', ['sh', '-c', 'stty raw -echo; echo ready; exec cat -v'])).id;
  await exec(api, 'cd /usr; ls --color /usr /etc; ls /no/such/place');
  await owner.call('lease.release', { session: api });
  const colleague = await scene.member('colleague', 'operator', db);
  const tab = await scene.ownerAt('/w/ops');
  const { page } = tab;

  const card = page.getByRole('listitem', { name: 'api' });
  await expect.poll(() => card.locator('canvas').textContent()).toContain('No such file');
  await expect.poll(() => card.innerText()).toMatch(/\/usr\s+bash\s+exit \d\s+cd \/usr; ls/);
  await page.getByRole('listitem', { name: 'db' }).getByRole('img', { name: 'Looking: colleague' }).waitFor();
  await tab.sees(/% of [\d.]+ GiB/);
  expect(await status(api)).toMatchObject({ views: [], controller: null });

  await tab.button('api').click();
  await tab.hasStatus('Connection', 'live');
  await press(tab, 'D');
  await pick(tab, 'db');
  await pane(tab, 'db').getByRole('button', { name: 'Take control' }).waitFor();
  for (const id of [api, db]) expect(await status(id)).toMatchObject({ controller: null, cols: 80, rows: 24 });

  // Typing takes the free lease, and only then does the session get the pane's size.
  await tab.run('echo in-$((6 * 7))');
  await stack.shows(db, 'in-42');
  await expect.poll(async () => (await status(db)).rows).toBeGreaterThan(24);
  const half = (await status(db)).cols;
  const divider = page.getByRole('separator', { name: 'Divider between api and db' });
  const { x, y } = (await divider.boundingBox())!;
  await page.mouse.move(x + 3, y + 200);
  await page.mouse.down();
  await page.mouse.move(x - 200, y + 200, { steps: 2 });
  await page.mouse.up();
  await expect.poll(async () => (await status(db)).cols).toBeGreaterThan(half + 15);
  const dragged = Number(await divider.getAttribute('aria-valuenow'));
  await command(tab, 'resize');
  await page.keyboard.press('ArrowRight');
  await page.keyboard.press('ArrowRight');
  await page.keyboard.press('Escape');
  await press(tab, 'B');
  await pick(tab, 'keys');
  await expect.poll(() => pane(tab, 'keys').innerText()).toContain('ready');

  // The shortcuts send nothing, and the same letters with Ctrl alone all arrive.
  for (const key of ['O', 'O', 'O', 'Z', 'Z']) await press(tab, key);
  for (const key of 'kdbozxg[]') await page.keyboard.press(`Control+${key}`);
  await stack.shows(keys, '^]');
  expect(await scene.output(keys)).toBe('ready\n^K^D^B^O^Z^X^G^[^]');

  // The notes take the keyboard when asked for, whether or not they are open, and closing them gives it back.
  const notes = pane(tab, 'Notes').getByRole('textbox');
  for (const word of ['one', 'two']) {
    await pane(tab, 'keys').locator('.xterm').click();
    await command(tab, 'notes');
    await notes.and(page.locator(':focus')).waitFor();
    await page.keyboard.type(word);
  }
  expect(await notes.innerText()).toBe('onetwo');
  await tab.button('Close Notes').click();
  await page.keyboard.type('back');
  await stack.shows(keys, '^]back');

  await command(tab, 'shortcuts');
  await tab.sees('Split to the right');
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Who is looking where' }).click();
  expect(await tab.dialog.getByRole('listitem').first().innerText()).toMatch(/colleague\s+db$/);
  await tab.confirm('Close');

  // A tab that does not show has no view, so it cannot pace a program.
  await tab.button('New tab').click();
  await pick(tab, 'new shell');
  await expect.poll(() => pane(tab, 'bash').getByRole('status', { name: 'Control' }).innerText()).toMatch('You have');
  await expect.poll(async () => (await status(keys)).views).toEqual([]);
  await press(tab, '[');

  await owner.call('session.stop', { session: keys });
  const { id: restarted } = await owner.call('session.restart', { session: api });
  await expect.poll(() => owner.call('workspace.layout', { workspace: 'ops' })).toMatchObject({ active: restarted });
  await page.reload();
  await tab.sees('keys is gone');
  expect(await page.getByRole('separator').first().getAttribute('aria-valuenow')).toBe(String(dragged + 10));
  await expect.poll(async () => (await status(restarted)).views).toHaveLength(1);
  await pane(tab, 'keys').getByRole('button', { name: 'Close the pane' }).click();

  await page.setViewportSize({ width: 390, height: 760 });
  await page.getByRole('navigation', { name: 'Tabs' }).getByRole('button', { name: 'db' }).click();
  await tab.shows('in-42');
  expect(await page.locator('.xterm').count()).toBe(1);

  // The layout is one person's, and goes with their membership.
  await colleague.page.goto(`${scene.url}/w/OPS`);
  await colleague.page.getByRole('button', { name: 'api', exact: true }).click();
  const theirs = await stack.client((await owner.call('token.create', { user: 'colleague' })).token);
  const layout = () => theirs.call('workspace.layout', { workspace: 'ops' });
  await expect.poll(layout).toMatchObject({ tabs: [{ name: 'api' }] });
  await owner.call('workspace.remove', { workspace: 'ops', user: 'colleague' });
  await colleague.sees('No such workspace');
  await owner.call('workspace.add', { workspace: 'ops', user: 'colleague', role: 'operator' });
  expect(await layout()).toEqual({ tabs: [], active: null });
});

test('a failure is masked, and never from a pause or from before a floor', async () => {
  const { owner, stack } = scene;
  const [reader, stranger] = [await stack.user('reader', 'observer'), await stack.user('stranger')];
  const session = await shell('quiet', { workspace: 'private' });
  const seen = async (client = reader.client) => (await client.call('session.activities', { ids: [session] }))[0];

  await exec(session, 'false before the floor');
  await owner.call('session.move', { session, workspace: 'ops', history: false });
  expect([(await seen(owner)).failure.command, (await seen()).failure]).toEqual(['false before the floor', null]);

  // The token lies across the point at which the text is cut.
  await exec(session, `cd /usr; false ${'x'.repeat(995)} ${TOKEN}`);
  await owner.call('recording.pause', { session });
  await exec(session, 'false in a pause');
  await owner.call('recording.resume', { session });
  await exec(session, '(exit 130)');
  await owner.call('session.write', { session, data: 'sleep 1000 | cat\r' });
  await expect.poll(seen).toMatchObject({ directory: '/usr', program: 'sleep', failure: { exitCode: 1 } });
  expect((await seen()).failure.command).toMatch(/x ghp_\*+$/);
  expect(await seen(stranger.client)).toBeUndefined();

  const previews = (workspace, version?: string, client = reader.client) =>
    client.call('workspace.previews', { workspace, sessions: [{ id: session, seen: version }] });
  const [{ version }] = (await previews('ops')).previews;
  expect(await previews('ops', version)).toEqual({ previews: [], missing: [] });
  expect(await previews('private', undefined, stranger.client)).toEqual({ previews: [], missing: [] });

  const [text, list, hosts] = await Promise.all(
    [['status', 'quiet'], ['list'], ['hosts']].map((args) => stack.ok(args)),
  );
  expect(text).toMatch(
    /^alive: true\n[^]*\ndirectory: \/usr\nprogram: sleep\nlast_failure: exit 1: cd \/usr; false x+…\n$/,
  );
  expect(list).toMatch(/^quiet .* sleep +\/usr +exit 1: cd/m);
  expect(hosts).toMatch(/^box .* [\d.]+ on \d+ CPUs? +\d+% of [\d.]+ \w+ +\d+% of /m);
});

test('a host of an earlier release shows no measurements, and holds up no other', async () => {
  const { owner, stack } = scene;
  const { code } = await owner.call('host.enroll', { name: 'old' });
  const serve = ({ method }) => {
    throw new PtylineError('unknown_method', `There is no method "${method}".`);
  };
  const link = await Wire.as(stack, (await rest(stack.url, 'host.redeem', { code })).token, { path: 'host', serve });
  const { id: like } = await stack.session(undefined, ['cat']);
  const report = { ...(await status(like)), id: 's_old', name: 'legacy', claims: [], restarts: null };
  await link.call('sync', { platform: 'test', version: '0', sessions: [report] });

  const [hosts, sessions] = await Promise.all([stack.json(['hosts']), stack.json(['list'])]);
  expect(hosts).toMatchObject([
    { name: 'box', vitals: { cpus: expect.any(Number) } },
    { online: true, vitals: null },
  ]);
  expect(sessions.filter(({ activity }) => activity === null)).toMatchObject([{ name: 'legacy' }]);
  expect(await owner.call('workspace.previews', { workspace: 'private', sessions: [{ id: 's_old' }] })).toEqual({
    previews: [],
    missing: ['s_old'],
  });
});

test('reopening brings back what a reboot ended, once, for those who may restart it', async () => {
  const { owner, stack } = scene;
  const workspace = 'task';
  const [deep, doomed] = ['deep', 'doomed'].map((name) => join(stack.directory, name));
  for (const directory of [deep, doomed]) mkdirSync(directory);
  await owner.call('workspace.create', { name: workspace });
  await owner.call('workspace.allowHost', { workspace, host: 'box' });
  const helper = await stack.user('operator');
  await owner.call('workspace.add', { workspace, user: helper.name, role: 'operator' });

  await exec(await shell('work', { workspace }), 'cd deep');
  await stack.session('server', ['sh', '-c', 'echo "up $FLAVOUR" >> starts; exec cat'], { workspace, cwd: deep });
  await stack.session('migration', ['sh', '-c', 'echo ran >> migrations'], { workspace, cwd: deep });
  await owner.call('session.wait', { session: 'migration', exit: true });
  await stack.session('homeless', ['cat'], { workspace, cwd: doomed });
  await helper.client.call('session.start', { name: 'theirs', host: 'box', workspace, command: ['cat'] });

  const pids = (await owner.call('session.list', {})).flatMap((each) =>
    each.workspace === workspace && each.alive ? each.pid : [],
  );
  const holders = pids.map((pid) => Number(spawnSync('ps', ['-o', 'ppid=', '-p', String(pid)]).stdout));
  await stack.host.kill();
  for (const holder of holders) process.kill(holder, 'SIGKILL');
  await waitFor('the programs to end', () => !pids.some(isRunning));
  rmSync(doomed, { recursive: true });

  const outcomes = (results) => Object.fromEntries(results.map(({ name, outcome: result }) => [name, result]));
  const reopen = (client = owner) => client.call('workspace.reopen', { workspace });
  await expect.poll(async () => (await reopen())[0].detail).toMatch('box is offline');
  await stack.startHost();
  await stack.online();

  const results = await Promise.all([reopen(helper.client), reopen(helper.client)]);
  expect(results.map(outcomes)).toMatchObject([{ work: 'refused', server: 'refused', migration: 'ended' }, {}]);
  expect(results.map((each) => outcomes(each).theirs).sort()).toEqual(['reopened', 'running']);

  const { code, stdout } = await stack.run(['workspace', 'reopen', workspace], { env: { FLAVOUR: 'mint' } });
  expect(code).toBe(1);
  expect(stdout).toMatch(new RegExp(`^work +box +reopened +It runs again in ${deep}\\.$`, 'm'));
  expect(stdout).toMatch(/^homeless +box +failed +Cannot start in .*doomed: no such directory/m);
  expect(await exec('work', 'pwd')).toMatchObject({ output: `${deep}\n` });

  mkdirSync(doomed);
  const tab = await scene.ownerAt('/w/task');
  await tab.button('Reopen…').click();
  await tab.dialog.getByRole('checkbox').check();
  await tab.button('Reopen').click();
  expect(await tab.dialog.getByRole('list', { name: 'Results' }).innerText()).toMatch(/homeless\s+reopened/);
  await owner.call('session.wait', { session: 'migration', exit: true });

  expect(outcomes(await reopen())).toEqual({
    ...{ work: 'running', server: 'running', homeless: 'running', theirs: 'running' },
    migration: 'ended',
  });
  expect(['starts', 'migrations'].map((file) => readFileSync(join(deep, file), 'utf8'))).toEqual([
    'up \nup mint\n',
    'ran\nran\n',
  ]);
  expect(await status('theirs')).toMatchObject({ owner: 'operator', workspace, command: ['cat'] });
  expect(await outcome(owner.call('workspace.reopen', { workspace: 'none' }))).toBe('not_found');
});
