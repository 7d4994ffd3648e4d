import { expect, test } from 'vitest';
import { Tab } from './browser.ts';
import { useScene } from './scene.ts';

const scene = useScene();

test('two people hand over control', async () => {
  const id = await scene.shell();
  const owner = await scene.controller(id);
  const reviewer = await scene.member('reviewer', 'operator', id);
  await reviewer.hasStatus('Control', 'owner has control');
  await owner.button('Here: owner, reviewer').waitFor();

  await reviewer.run('echo unasked');
  await reviewer.page.getByRole('log').getByRole('button', { name: 'Ask for control' }).click();
  await owner.sees('reviewer asks for control');
  await owner.button('Decline').click();
  await reviewer.sees('Your request was not granted');

  await reviewer.page.getByRole('main').getByRole('button', { name: 'Ask for control' }).click();
  await owner.button('Grant').click();
  await reviewer.hasStatus('Control', 'You have control');
  await owner.hasStatus('Control', 'reviewer has control');
  await reviewer.run('echo granted-$((1 + 1))');
  await owner.shows('granted-2');

  await owner.choose('Take control by force');
  await reviewer.hasStatus('Control', 'owner has control');
  await owner.hasStatus('Control', 'You have control');
  await owner.run('echo forced-$((1 + 2))');
  await reviewer.shows('forced-3');

  await owner.button('Release').click();
  await reviewer.button('Take control').click();
  await owner.button('Ask for control').click();
  await reviewer.button('Grant for a time').click();
  await reviewer.page.getByRole('menuitem', { name: 'For 5 minutes' }).click();
  await owner.hasStatus('Control', /You have control\s+5 min left/);
  await owner.button('Release').click();
  await reviewer.hasStatus('Control', 'You have control');

  await reviewer.choose('Hand over control…');
  await reviewer.confirm('Hand over');
  await owner.hasStatus('Control', /You have control$/);

  expect(await scene.output(id)).not.toContain('unasked');
});

test("an observer's window can show the whole screen, and never changes its size", async () => {
  const id = await scene.shell();
  const owner = await scene.controller(id);
  const before = await scene.size(id);
  const watcher = await scene.member('watcher', 'observer', id, { viewport: { width: 390, height: 500 } });
  await owner.run(`clear; printf '\\e[999;999H\\e[5Dcorner\\e[H'`);
  await watcher.shows(/ corner$/);
  await watcher.button('Zoom out').click();
  await expect
    .poll(async () => {
      const { x, y, width, height } = (await watcher.page.locator('.xterm-screen').boundingBox())!;
      return x + width <= 390 && y + height <= 500;
    })
    .toBe(true);

  await watcher.page.setViewportSize({ width: 2400, height: 1400 });
  await watcher.page.getByText(`${before.cols}×${before.rows}`, { exact: true }).waitFor();
  await watcher.page.keyboard.type('x');
  await watcher.page.getByRole('log').getByText('has control').waitFor();
  expect(await watcher.button('Ask for control').count()).toBe(0);
  expect(await scene.size(id)).toEqual(before);

  await owner.page.setViewportSize({ width: 900, height: 500 });
  await expect.poll(async () => (await watcher.lines()).length).toBeLessThan(before.rows);
  expect((await scene.size(id)).cols).toBeLessThan(before.cols);
});

test('an observer scrolls from where they are after their font has changed', async () => {
  const { id } = await scene.stack.session('history', ['sh', '-c', 'seq 900; cat'], { cols: 120, rows: 40 });
  const tab = await scene.member('reader', 'observer', id, { viewport: { width: 800, height: 400 } });
  await tab.shows('900');
  await tab.page.setViewportSize({ width: 1400, height: 1000 });
  await tab.page.getByText('120×40', { exact: true }).waitFor();
  await tab.page.mouse.move(600, 300);
  await tab.page.mouse.wheel(0, -100);
  await expect.poll(async () => (await tab.lines()).includes('900')).toBe(false);
  expect(Number((await tab.lines())[0])).toBeGreaterThan(840);
});

test('an observer who cannot keep up is told so, and gets the scrollback once it is calm', async () => {
  const { id } = await scene.stack.session('flood', [
    'sh',
    '-c',
    'read go; yes $(printf %070d 0) & read stop; kill $!; wait; seq -f line-%g- 300; cat',
  ]);
  const tab = await scene.member('straggler', 'observer', id);
  await scene.owner.call('session.write', { session: id, data: '\r' });
  await tab.sees('Skipped output');
  await scene.owner.call('session.write', { session: id, data: '\r' });
  await tab.shows('line-300-');
  await tab.page.getByText('Skipped output').waitFor({ state: 'detached' });
  await tab.shortcut('F');
  await tab.page.keyboard.insertText('line-');
  await tab.sees('of 300');
});

test('a duplicated tab is a view of its own, and typing in it moves control there', async () => {
  const id = await scene.shell();
  const first = await scene.controller(id);
  // A tab opened by script gets a copy of the session storage, as a duplicated one does.
  const [popup] = await Promise.all([
    first.page.waitForEvent('popup'),
    first.page.evaluate(() => void open(location.href)),
  ]);
  const second = new Tab(popup);
  await second.hasStatus('Control', 'You have control elsewhere');
  await second.run('echo second-$((1 + 1))');
  await first.shows('second-2');
  await first.hasStatus('Control', 'You have control elsewhere');
});

test('a view outlives kill -9 of the relay and of the host, and says which is missing', async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id);
  await tab.run('kept=same-shell; echo before-$((0))');
  await tab.shows('before-0');

  await scene.stack.relay.kill();
  await tab.sees('The relay is unreachable');
  await tab.run('echo typed-offline');
  await tab.sees('what you typed was not sent');
  await scene.stack.startRelay();
  await tab.hasStatus('Connection', 'live');
  await tab.run('echo $kept-1');
  await tab.shows('same-shell-1');

  await scene.stack.host.kill();
  await tab.sees('Host box is offline');
  const late = await scene.member('latecomer', 'observer');
  await late.page.goto(tab.page.url());
  await late.sees('Host box is offline');
  await scene.stack.startHost();
  await late.shows('same-shell-1');
  await tab.hasStatus('Connection', 'live');
  await tab.hasStatus('Control', /You have control$/);
  await tab.run('echo $kept-2');
  await tab.shows('same-shell-2');
  expect((await tab.lines()).filter((line) => /^(before|same|typed)/.test(line))).toEqual([
    'before-0',
    'same-shell-1',
    'same-shell-2',
  ]);
});
