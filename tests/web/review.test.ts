import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { waitFor } from '../support/stack.ts';
import type { Tab } from './browser.ts';
import { PASSWORD, useScene } from './scene.ts';

const scene = useScene();

const status = (session: string) => scene.owner.call('session.status', { session });
const rowOf = (tab: Tab, text: string) =>
  tab.page.getByRole('list', { name: 'Timeline' }).locator('> li').filter({ hasText: text });
const commandsOn = (tab: Tab) => tab.page.locator('.command .text').allInnerTexts();
const currentOn = (tab: Tab) => expect.poll(() => tab.page.locator('aside [aria-current=true]').allInnerTexts());
const clockOn = (tab: Tab) => expect.poll(() => tab.page.getByRole('timer').innerText());
const screenOn = (tab: Tab) => expect.poll(async () => (await tab.lines()).join('\n').trimEnd());

async function shell(name: string): Promise<string> {
  const { id } = await scene.stack.session(name);
  await scene.owner.call('session.wait', { session: id, prompt: true });
  return id;
}

const exec = (session: string, command: string) => scene.owner.call('run.exec', { session, command });

async function end(session: string): Promise<void> {
  await scene.owner.call('session.stop', { session });
  const describe = () => scene.owner.call('recording.describe', { recording: session });
  await waitFor('the upload', async () => (await describe()).state === 'ended');
}

function castOf(events: unknown[][], header = {}): string {
  return [{ version: 2, width: 40, height: 10, ...header }, ...events]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
}

async function saved(tab: Tab, item: string, menu: string): Promise<{ name: string; text: string }> {
  const [file] = await Promise.all([tab.page.waitForEvent('download'), tab.choose(item, menu)]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), 'utf8') };
}

/** A person's commands, an agent's approved failure, a long command with typing and steps inside, and a pause. */
beforeAll(async () => {
  const { owner, stack } = scene;
  const session = await shell('incident');
  await exec(session, 'echo first-$((40 + 2)) "<b>(x)</b>"');

  const agent = await stack.client((await owner.call('agent.create', { name: 'bot', workspace: 'ops' })).token);
  const run = await agent.call('run.start', { session, command: 'echo disk-$((3 * 33))-full; (exit 3)' });
  await owner.call('approval.approve', { id: run.approvalId });
  await agent.call('run.wait', { run: run.runId, untilInput: false });

  const long = await owner.call('run.start', { session, command: 'read word; echo got-$word' });
  await waitFor('the command to start', async () => (await status(session)).running);
  const step = { agent: 'coder', kind: 'command', phase: 'end', text: 'make check', exitCode: 2 };
  await (await stack.localClient()).call('session.step', { session, ...step });
  await owner.call('session.write', { session, data: 'inner\r' });
  await owner.call('run.wait', { run: long.runId, untilInput: false });

  await owner.call('recording.pause', { session });
  await exec(session, 'echo off-the-record; sleep 0.01; clear');
  await owner.call('recording.resume', { session });
  await exec(session, 'echo last-$((6 * 7))');
  await end(session);
});

test('a review sums a session up, and its timeline filters, opens and seeks', async () => {
  const tab = await scene.ownerAt('/recordings');
  const { page } = tab;
  await page.getByRole('meter', { name: 'Storage used' }).waitFor();
  await page.getByRole('link', { name: 'incident' }).click();
  await tab.shows('last-42');
  expect(await page.getByRole('region', { name: 'Summary' }).innerText()).toMatch(
    /Failures\s+1 failed\s+Approvals\s+1 given\s+Gaps\s+1[^]*bot\s+1 command, 1 failed/,
  );
  await tab.sees('owner approved a request from bot');
  expect(await page.locator('main').innerText()).not.toContain('off-the-record');

  await rowOf(tab, 'echo first').getByRole('button', { name: 'exit 0' }).click();
  await screenOn(tab).toMatch(/first-42 <b>\(x\)<\/b>$/);
  await page.keyboard.press(']');
  await currentOn(tab).toEqual(['echo disk-$((3 * 33))-full; (exit 3)']);
  await screenOn(tab).toMatch(/\(exit 3\)$/);
  await page.keyboard.press('}');
  await screenOn(tab).toMatch(/disk-99-full$/);

  await page.getByLabel('Show', { exact: true }).selectOption('Failures');
  await expect.poll(() => commandsOn(tab)).toEqual(['echo disk-$((3 * 33))-full; (exit 3)']);
  expect(await rowOf(tab, 'disk').innerText()).toMatch(new RegExp(`exit 3\\s+bot\\s+${scene.stack.directory}\\s+\\d`));
  await tab.button('Output and details').click();
  expect((await page.getByRole('region', { name: 'Output' }).innerText()).trim()).toBe('disk-99-full');
  await page.getByLabel('Show', { exact: true }).selectOption('Commands');
  await rowOf(tab, 'approved').waitFor({ state: 'detached' });
  await page.getByLabel('Show', { exact: true }).selectOption('Everything');
  await page.getByLabel('Author').selectOption('owner');
  await expect.poll(async () => (await commandsOn(tab)).join()).toMatch(/^echo first[^,]*,read word/);

  await rowOf(tab, 'read word').getByRole('button', { name: 'Output and details' }).click();
  await tab.sees("the agent's own word");
  await tab.sees('owner typed 6 bytes');
  await page.getByRole('button', { name: 'coder reports: failed (code 2) running make check' }).click();
  await screenOn(tab).toMatch(/echo got-\$word$/);

  await page.getByLabel('Author').selectOption('');
  await rowOf(tab, 'Not recorded: paused').click();
  await tab.hasStatus('Gap', 'Not recorded: paused');

  await page.getByRole('region', { name: 'Summary' }).getByRole('link', { name: 'bot' }).click();
  await tab.sees('Commands of bot');
  await page.getByLabel('Author').fill('');
  await tab.sees('echo last');
  await page.getByLabel('Failures only').check();
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1);
  await page.getByRole('link', { name: 'exit 3', exact: true }).click();
  await screenOn(tab).toMatch(/disk-99-full$/);
});

test('a match opens at its moment, and its text is in no address', async () => {
  const tab = await scene.ownerAt('/search');
  const { page } = tab;
  const addresses: string[] = [];
  page.on('request', (request) => addresses.push(request.url()));
  await page.getByRole('searchbox').fill('42 <B>(x');
  await page.keyboard.press('Enter');
  await expect.poll(() => page.locator('mark').allInnerTexts()).toEqual(['42 <b>(x']);
  await page.getByLabel('Workspace').selectOption('Private');
  await tab.sees('Nothing matches');
  await page.getByLabel('Workspace').selectOption('ops');
  await page.getByRole('link', { name: 'first-42' }).click();
  await tab.shows('first-42');
  expect((await tab.lines()).join()).not.toContain('last-42');

  await page.keyboard.press('/');
  await page.getByRole('searchbox').fill('got-inner');
  await page.keyboard.press('Enter');
  await page.getByRole('list', { name: 'Matches' }).getByRole('button').click();
  await tab.shows('got-inner');
  await page.goBack();
  await expect.poll(() => page.locator('mark').allInnerTexts()).toEqual(['42 <b>(x']);
  expect(decodeURIComponent([...addresses, page.url()].join())).not.toMatch(/<b>|got-inner/i);
});

test('an imported file plays, resizes and skips idle time, and a link to a moment survives signing in', async () => {
  const tab = await scene.member('reviewer', 'operator');
  const { page } = tab;
  const cast = castOf([
    [0, 'o', 'one\r\n\x1b[?1000h\x1b]52;c;c3RvbGVu\x07'],
    [600, 'o', 'two\r\n'],
    [1200, 'r', '200x30'],
    [1200, 'o', `${'-'.repeat(195)}three`],
  ]);
  const choose = (text: string) =>
    page
      .getByLabel('File')
      .setInputFiles({ name: 'old demo.cast', mimeType: 'application/json', buffer: Buffer.from(text) });
  await tab.goTo('Recordings');
  await tab.button('Import…').click();
  await choose(cast.replace('[600', 'oops'));
  await tab.button('Import').click();
  await tab.dialog
    .getByRole('alert')
    .getByText(/line 3/i)
    .waitFor();
  await choose(`${cast}[1300, "o", "cut o`);
  await tab.button('Import').click();
  await tab.dialog.getByRole('status').getByText(/cut/).waitFor();
  await page.evaluate(() => navigator.clipboard.writeText('mine'));
  await tab.dialog.getByRole('link', { name: 'old-demo' }).click();

  await tab.shows(/^-{195}three$/m);
  const widthOf = async (selector: string) => (await page.locator(selector).boundingBox())!.width;
  await expect.poll(async () => (await widthOf('.xterm-screen')) <= (await widthOf('.terminal-box'))).toBe(true);
  await page.keyboard.press('5');
  await screenOn(tab).toBe('one\ntwo');
  await page.keyboard.press('ArrowLeft');
  await clockOn(tab).toBe('9:55 / 20:00');
  await screenOn(tab).toBe('one');
  expect([(await tab.lines()).length, await tab.clipboard()]).toEqual([10, 'mine']);
  await page.locator('.xterm-screen').dblclick({ position: { x: 8, y: 8 } });
  await page.keyboard.press('ControlOrMeta+C');
  await expect.poll(() => tab.clipboard()).toBe('one');

  await tab.button('Copy a link to this moment').click();
  await expect.poll(() => tab.clipboard()).toMatch(/\?t=595&/);
  const link = await tab.clipboard();
  await page.getByLabel('Speed').selectOption('16×');
  await tab.button('Play').click();
  await clockOn(tab).toBe('20:00 / 20:00');
  await tab.shows('three');
  await tab.button('Play').waitFor();

  await page.context().clearCookies();
  await page.goto(link);
  await page.getByLabel('Name').fill('reviewer');
  await page.getByLabel('Password').fill(PASSWORD);
  await tab.button('Sign in').click();
  await clockOn(tab).toBe('9:55 / 20:00');
  await screenOn(tab).toBe('one');
  await page.goto(link.replace(/\?.*/, '?t=601'));
  await screenOn(tab).toBe('one\ntwo');

  await tab.choose('Move to workspace…', 'Recording menu');
  await tab.confirm('Move');
  expect(await scene.owner.call('recording.describe', { recording: 'old-demo' })).toMatchObject({ workspace: 'ops' });
});

test('a long timeline draws only what is in sight, and follows the player', async () => {
  const events = Array.from({ length: 3000 }, (_, index) => [
    [index, 'm', `step-${index}`],
    [index, 'o', `out-${index}\r\n`],
  ]);
  const { id } = await scene.owner.call('recording.import', { name: 'long', cast: castOf(events.flat()) });
  const tab = await scene.ownerAt(`/review/${id}?t=2500.5`);
  await currentOn(tab).toEqual(['step-2500']);
  await screenOn(tab).toMatch(/out-2500$/);
  expect((await commandsOn(tab)).length).toBeLessThan(40);
  await tab.page.getByLabel('Position').fill('100500');
  await currentOn(tab).toEqual(['step-100']);
});

test('a live session shows that it is recorded, is paused, rewound and rejoined, and its review grows', async () => {
  const session = await shell('live');
  const tab = await scene.controller(session);
  const size = await scene.size(session);
  await tab.hasStatus('Recording', /^recorded/);
  await tab.run('echo early-$((1 + 1))');
  await tab.shows('early-2');
  await tab.run('clear; echo wiped-$((1 + 1))');
  await screenOn(tab).toBe('wiped-2\n$');

  await tab.button('Rewind').click();
  const rewound = tab.page.getByRole('region', { name: 'Recording' });
  // A bare prompt shows at the recording's start too, from where there is no earlier command.
  await rewound.getByText('wiped-2').waitFor();
  await expect.poll(() => rewound.locator('path.commands').getAttribute('d')).toContain('M');
  await tab.page.keyboard.press('[');
  await rewound.getByText('early-2').waitFor();
  await tab.page.keyboard.press('Escape');
  await rewound.waitFor({ state: 'detached' });
  await tab.run('echo back-$((2 + 1))');
  await screenOn(tab).toBe('wiped-2\n$ echo back-$((2 + 1))\nback-3\n$');
  expect(await scene.size(session)).toEqual(size);

  await tab.choose('Pause recording');
  await tab.hasStatus('Recording', 'recording paused');
  await tab.choose('Resume recording');
  await tab.hasStatus('Recording', /^recorded/);

  await tab.choose('Review');
  await tab.hasStatus('State', 'live');
  await tab.button('Play').click();
  await exec(session, 'echo grown-$((2 + 2))');
  await tab.shows('grown-4');
  await rowOf(tab, 'echo grown').getByText('exit 0').waitFor();
  // The keys that enter a command are not typing within it.
  expect(
    await tab.page
      .locator('.command')
      .filter({ hasText: /\d event/ })
      .count(),
  ).toBe(0);
  await tab.page.getByRole('link', { name: 'Join live' }).click();
  await tab.hasStatus('Connection', 'live');
  await scene.owner.call('session.stop', { session });
  await tab.page.getByRole('alert').getByRole('link', { name: 'Review' }).click();
  await tab.hasStatus('State', 'ended');
});

test('an admin exports, erases and deletes, and an observer is offered none of the changes', async () => {
  const session = await shell('leaky');
  await exec(session, 'echo hunter2-$((1 + 1))');
  await scene.stack.ok(['write', '-s', session, '--type', '--delay', '5', '-e', 'echo doomed-$((2 + 2))\\r']);
  await scene.stack.ok(['wait', session, '--text', 'doomed-4']);
  await end(session);
  const observer = await scene.member('auditor', 'observer', undefined, { viewport: { width: 360, height: 700 } });
  await observer.page.goto(`${scene.url}/review/${session}`);
  await observer.button('Recording menu').click();
  expect(await observer.page.getByRole('menuitem').allInnerTexts()).toEqual(['Notes', 'Audit log of this session']);
  await observer.shows('doomed-4');
  expect((await observer.page.locator('.xterm-screen').boundingBox())!.width).toBeGreaterThan(80 * 6);
  expect(
    await observer.page
      .locator('main, .room, .controls')
      .evaluateAll((all) => all.some((box) => box.scrollWidth > box.clientWidth)),
  ).toBe(false);

  const tab = await scene.ownerAt(`/review/${session}`);
  const { page } = tab;
  await tab.shows('hunter2-2');
  await page.context().clearCookies({ path: '/api' });
  expect(await saved(tab, 'Plain text', 'Export')).toEqual({
    name: expect.stringMatching(/^leaky.*\.txt$/),
    text: expect.stringContaining('hunter2-2'),
  });

  await tab.choose('Erase a text…', 'Recording menu');
  await tab.dialog.getByLabel('Text').fill('hunter2');
  await tab.button('Erase').click();
  await tab.sees('Erased from 1 recording, 1 command');
  await tab.confirm('Done');
  for (const each of [tab, observer])
    await expect.poll(() => each.page.locator('main').innerText()).not.toContain('hunter2');

  await rowOf(tab, 'doomed').getByRole('button', { name: 'exit 0' }).click();
  await screenOn(tab).toMatch(/doomed-4$/);
  await tab.choose('Erase a stretch…', 'Recording menu');
  await tab.button('Erase').click();
  await tab.confirm('Done');
  await expect.poll(() => page.locator('main').innerText()).not.toContain('doomed-4');
  expect(await scene.stack.ok(['export', session, '--format', 'text'])).not.toContain('doomed');

  await tab.choose('Audit log of this session', 'Recording menu');
  await page.getByLabel('Action').fill('session.stop');
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1);
  expect(JSON.parse((await saved(tab, 'JSON lines', 'Download')).text)).toMatchObject({
    action: 'session.stop',
    session: 'leaky',
  });
  for (const [head, verdict] of [
    ['', /^Intact: \d+ rows/],
    ['0'.repeat(64), 'Not intact: 1 finding'],
  ] as const) {
    await tab.button('Verify').click();
    await tab.dialog.getByLabel('An earlier head').fill(head);
    await tab.dialog.getByRole('button', { name: 'Verify' }).click();
    await tab.sees(verdict);
    await tab.confirm('Done');
  }

  await page.locator('tbody').getByRole('link', { name: 'leaky' }).click();
  await tab.choose('Delete…', 'Recording menu');
  await tab.confirm('Delete');
  await observer.sees('There is no recording to show');
});

test('a workspace sets what is recorded, and a move hides what came before', async () => {
  const tab = await scene.ownerAt('/workspaces');
  const { page } = tab;
  await tab.button('Recording settings of Private').click();
  await page.getByLabel("Record this workspace's sessions").uncheck();
  await page.getByLabel('Days to keep').fill('7');
  await page.getByLabel('Mask patterns').fill('corp_(');
  await tab.button('Save').click();
  await tab.dialog.getByRole('alert').waitFor();
  await page.getByLabel('Mask patterns').fill('corp_\\d+\n\n');
  await tab.confirm('Save');
  await tab.sees('kept for 7 days');
  expect(await scene.owner.call('recording.settings', { workspace: 'private' })).toMatchObject({
    record: false,
    retentionDays: 7,
    patterns: ['corp_\\d+'],
  });

  const session = await shell('moved');
  await exec(session, 'echo before; clear');
  await scene.owner.call('session.move', { session, workspace: 'private' });
  await page.goto(`${scene.url}/s/${session}`);
  await tab.hasStatus('Recording', 'not recorded');
  await tab.choose('Move to workspace…');
  await page.getByLabel('Hide earlier output').check();
  await tab.confirm('Move');
  await tab.hasStatus('Recording', /^recorded/);
  const { client } = await scene.stack.user('latecomer', 'observer');
  expect((await client.call('command.history', { session })).commands).toEqual([]);
});

test('a review says when its host or the relay is away, and goes on by itself', async () => {
  const session = await shell('outage');
  await exec(session, 'echo kept-$((2 + 5))');
  const tab = await scene.ownerAt(`/review/${session}`);
  await tab.shows('kept-7');
  await scene.stack.host.kill();
  await tab.sees('box is offline');

  await scene.stack.relay.kill();
  await tab.sees('The relay is unreachable');
  await tab.button('Output and details').click();
  await rowOf(tab, 'echo kept').getByRole('button', { name: 'Try again' }).waitFor();
  await scene.stack.startRelay();
  await tab.page.evaluate(() => dispatchEvent(new Event('online')));
  await tab.page.getByRole('region', { name: 'Output' }).getByText('kept-7').waitFor();
  await tab.page.keyboard.press('Home');
  await screenOn(tab).not.toContain('kept-7');
});
