import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BASH } from '../support/machine.ts';
import { Proxy } from '../support/proxy.ts';
import { seriousFindings } from './axe.ts';
import type { Tab } from './browser.ts';
import { Handset, PHONE } from './handset.ts';
import { useScene } from './scene.ts';

// All of this is Chromium's emulation of a phone.
const scene = useScene();

const status = (session: string) => scene.owner.call('session.status', { session });
const boxOf = async (tab: Tab, selector: string) => (await tab.page.locator(selector).boundingBox())!;
const field = (tab: Tab) => tab.page.getByLabel('Terminal input');
const hasFocus = (tab: Tab) => field(tab).evaluate((element) => element === document.activeElement);
const sizeShown = (tab: Tab) => tab.page.getByText(/^\d+×\d+( at \d+%)?$/).last();
const vertical = (from: number, to: number): Parameters<Handset['swipe']>[0] => [
  [
    { x: 150, y: from },
    { x: 150, y: to },
  ],
];
const spread = (from: number, to: number): Parameters<Handset['swipe']>[0] =>
  [-1, 1].map((side) => [
    { x: 180 + side * from, y: 150 },
    { x: 180 + side * to, y: 150 },
  ]);

test('a phone signs in by link, edits in vim, stops yes, approves a command, and goes offline and returns', async () => {
  const proxy = await Proxy.to(scene.url, scene.stack);
  const desk = await scene.ownerAt('/account');
  await desk.button('Sign in a phone').click();
  // What the QR code beside it holds.
  const link = await desk.dialog.getByText('/signin#').innerText();
  await desk.page.close();
  const tab = await scene.tab(PHONE);
  const { page } = tab;
  let sent = '';
  page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => (sent += String(payload))));
  await page.goto(link.replace(scene.url, proxy.url));
  await tab.button('Sign in').tap();
  await tab.hasStatus('Control', 'You');
  const session = page.url().split('/').at(-1)!;
  await expect.poll(async () => (await status(session)).shell?.atPrompt).toBe(true);
  expect((await status(session)).cols).toBeLessThan(60);
  const phone = await Handset.of(tab);
  const enter = async (text: string) => {
    await phone.commit(text);
    await phone.key('Enter', '', 13);
  };

  expect(await field(tab).getAttribute('inputmode')).toBe('none');
  await page.touchscreen.tap(150, 300);
  expect(await field(tab).getAttribute('inputmode')).toBe('text');
  await field(tab).evaluate((element) => element.addEventListener('blur', () => (element.dataset.left = 'yes')));
  const file = join(scene.stack.directory, 'note');
  await enter(`vim -u NONE -N ${file}`);
  await tab.shows(/^~$/m);
  await phone.compose('i');
  await tab.shows('INSERT');
  await phone.compose('io', 'ion', 'ione');
  await enter('ione');
  await phone.commit('two');
  await phone.tap('Up', 'Left', '|', 'Tab', 'Esc', ':');
  await enter('wq');
  await expect.poll(() => readFileSync(file, 'utf8')).toBe('on|\te\ntwo\n');

  await enter('yes');
  await tab.shows(/^y\ny\ny$/m);
  await phone.tap('Ctrl');
  await phone.compose('c');
  await expect.poll(async () => (await status(session)).shell?.atPrompt).toBe(true);
  await enter('clear; echo stopped-$((1))');
  await tab.shows(/^stopped-1/);
  expect(await field(tab).getAttribute('data-left')).toBeNull();

  await scene.owner.call('session.move', { session, workspace: 'ops' });
  const { token } = await scene.owner.call('agent.create', { name: 'fixer', workspace: 'ops', policy: 'ask' });
  const agent = await scene.stack.client(token);
  const { runId } = await agent.call('run.start', { session, command: 'echo approved-$((2))' });
  await phone.tap('Approve');
  await tab.shows('approved-2');
  await agent.call('run.wait', { run: runId, untilInput: false });

  // The link dies with no sign. A client that only missed its heartbeats would drop it without a word.
  proxy.strand();
  sent = '';
  await scene.owner.call('run.exec', { session, command: 'seq 100000; echo asleep-$((5))' });
  await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  await tab.shows('asleep-5');
  await expect.poll(() => sent).toContain('"bye"');
  expect(sent).toContain('"skip":true');

  await phone.tap('Compose');
  const box = page.getByLabel('Text to send');
  await phone.commit('echo draft');
  await phone.tap('-');
  await phone.commit('$((3))');
  proxy.stall();
  await page.context().setOffline(true);
  await tab.hasStatus('Connection', 'reconnecting');
  await phone.tap('Send with Enter');
  await tab.sees('what you typed was not sent');
  await scene.owner.call('run.exec', { session, command: 'echo meanwhile-$((4))' });
  proxy.cut();
  proxy.resume();
  await page.context().setOffline(false);
  await tab.shows('meanwhile-4');
  await tab.hasStatus('Connection', 'live');
  await page.reload();
  await tab.hasStatus('Connection', 'live');
  await phone.tap('Compose');
  expect(await box.inputValue()).toBe('echo draft-$((3))');
  await phone.tap('Send with Enter');
  await expect.poll(() => box.inputValue()).toBe('');
  await tab.shows('draft-3');
  expect((await scene.output(session)).match(/draft-3/g)).toHaveLength(1);
});

test('on-screen keyboards, an iPad keyboard and the key bar send each key once, in the modes of the program', async () => {
  const { id } = await scene.stack.session(undefined);
  const tab = await scene.ownerAt(`/s/${id}`, PHONE);
  const phone = await Handset.of(tab);
  await phone.tap('Take control');
  await tab.hasStatus('Control', 'You');
  await tab.run('clear; cat');
  await expect.poll(async () => (await status(id)).running).toBeTruthy();

  await phone.compose('h', 'he', 'hel', 'helo', 'heloo', 'helo', 'hel');
  await phone.commit('hello ');
  await phone.erase();
  await phone.reopen('hello');
  await phone.compose('hell');
  await phone.commit('help ');
  await phone.compose('ni', 'nih');
  await phone.commit('你好');
  await tab.page.keyboard.type(' A1');
  await phone.erase();
  await phone.compose('z');
  await phone.key('Enter', '', 13);
  await tab.shows(/^help 你好 Az\nhelp 你好 Az\n/);
  await phone.key('c', 'KeyC', 13, 2);
  await tab.shows('^C');

  /** What the program gets from `act`, under the modes that it has set. */
  let round = 0;
  const sent = async (modes: string, act: () => Promise<unknown>): Promise<string> => {
    const read = `stty raw -echo; printf '${modes}\\e[Hready%s' ${++round}; read -rd . got; stty sane`;
    await tab.run(String.raw`clear; ${read}; printf '\ec%s end%s' "$(printf %s "$got" | cat -vT)" ${round}`);
    await tab.shows(`ready${round}`);
    await act();
    await tab.page.keyboard.insertText('.');
    await tab.shows(`end${round}`);
    return (await tab.lines()).join('').split(' end')[0]!;
  };
  const keys = async () => {
    await phone.tap('Up', 'Ctrl', 'Left', 'Alt');
    await phone.commit('bb');
    await phone.tap('Ctrl', 'Ctrl');
    await phone.compose('a');
    await phone.compose('e');
    await phone.tap('Ctrl, locked', 'Esc');
  };
  expect(await sent('', keys)).toBe('^[[A^[[1;5D^[bb^A^E^[');
  expect(await sent('\\e[?1h', () => phone.tap('Up', 'Home'))).toBe('^[OA^[OH');
  expect(await sent('\\e[?1h\\e[>1u', keys)).toBe('^[[A^[[1;5D^[[98;3ub^[[97;5u^[[101;5u^[[27u');
  const misnumbered = async () => {
    await phone.key('a', 'KeyA', 0, 2);
    await phone.key('e', 'KeyE', 229, 2);
    await phone.key('ф', 'KeyF', 13, 2);
    await phone.key('b', 'KeyB', 13, 3);
  };
  expect(await sent('', misnumbered)).toBe('^A^E^F^[^B');
  await tab.page.evaluate(() => navigator.clipboard.writeText('copied'));
  const pasted = () => phone.tap('Paste').then(() => tab.clipboard());
  expect(await sent('\\e[?2004h', pasted)).toBe('^[[200~copied^[[201~');
  expect(await sent('\\e[?1049h\\e[?1h', () => phone.swipe(vertical(200, 300)))).toMatch(/^(\^\[OA)+$/);
  expect(await sent('\\e[?1000h\\e[?1006h', () => phone.swipe(vertical(300, 200)))).toMatch(/^(\^\[\[<65;\d+;\d+M)+$/);

  await tab.choose('Turn screen reader mode on');
  await tab.page.reload();
  await tab.page.locator('.xterm-accessibility').waitFor({ state: 'attached' });
  await tab.hasStatus('Connection', 'live');
  expect(await sent('', () => tab.page.keyboard.type('aB 1'))).toBe('aB 1');

  await tab.run('clear; stty -icanon -echo; cat -v');
  const { x, y } = await boxOf(tab, '[aria-label=Right]');
  await phone.hold({ x: x + 10, y: y + 10 }, () => tab.shows('^[[C'.repeat(4)));
  expect(await hasFocus(tab)).toBe(true);
  await tab.page.keyboard.press('Tab');
  expect(await hasFocus(tab)).toBe(true);
  await tab.page.keyboard.press(process.platform === 'darwin' ? 'Meta+G' : 'Control+Shift+G');
  expect(await hasFocus(tab)).toBe(false);
  await expect.poll(() => tab.page.keyboard.press('Tab').then(() => hasFocus(tab))).toBe(true);
  await tab.page.keyboard.press('Tab');
  expect(await hasFocus(tab)).toBe(false);
});

test('a phone reads a wide session without changing it, and fits it only when asked', async () => {
  const wide = { cols: 160, rows: 40 };
  const { id } = await scene.stack.session(undefined, BASH, wide);
  await scene.owner.call('session.wait', { session: id, prompt: true });
  await scene.owner.call('run.exec', { session: id, command: 'seq 2000; echo see /var/log/syslog now' });
  await scene.owner.call('lease.release', { session: id });
  const tab = await scene.ownerAt(`/s/${id}`, PHONE);
  const { page } = tab;
  const phone = await Handset.of(tab);
  await tab.shows('syslog');
  const screen = () => boxOf(tab, '.xterm-screen');
  await expect.poll(() => sizeShown(tab).innerText()).toBe('160×40 at 79%');
  await phone.tap('Zoom out');
  await expect.poll(async () => (await screen()).width).toBeLessThan(390);

  await phone.swipe(spread(40, 120));
  await expect.poll(async () => (await screen()).width).toBeGreaterThan(780);
  const { x } = await screen();
  await phone.swipe([
    [
      { x: 300, y: 200 },
      { x: 200, y: 200 },
    ],
  ]);
  expect(Math.round(x - (await screen()).x)).toBe(100);
  await phone.tap('Zoom out', 'Zoom in');

  const word = await tab.pointAt('log/syslog');
  await phone.hold(word, () => tab.button('Copy').waitFor());
  await phone.tap('Copy');
  await expect.poll(() => tab.clipboard()).toBe('/var/log/syslog');
  await phone.hold(word, () => tab.button('Copy').waitFor());
  const handle = (await page.locator('.handle').last().boundingBox())!;
  await phone.swipe([[handle, { x: handle.x + 100, y: handle.y }]]);
  await phone.tap('Copy');
  await expect.poll(() => tab.clipboard()).toMatch(/^\/var\/log\/syslog now *$/);

  // The finger covers some 12 rows, and momentum the rest.
  const top = async () => Number((await tab.lines())[0]);
  const first = await top();
  await phone.swipe(vertical(200, 400), { fling: true });
  await expect.poll(top).toBeLessThan(first - 30);
  expect(await status(id)).toMatchObject({ ...wide, controller: null });

  await scene.owner.call('session.write', { session: id, data: 'seq 500 | less\r' });
  await scene.owner.call('session.resize', { session: id, cols: 150, rows: 40 });
  await scene.owner.call('lease.release', { session: id });
  await tab.shows(/^1\n2\n/);
  await phone.swipe(vertical(400, 100));
  await tab.sees('scrolls only for whoever has control');
  expect((await status(id)).controller).toBeNull();

  await phone.tap('Take control');
  await tab.button('Fit to this screen').waitFor();
  await phone.swipe(vertical(400, 100));
  await expect.poll(top).toBeGreaterThan(5);
  expect(await scene.size(id)).toEqual({ cols: 150, rows: 40 });
  await phone.commit(`/${'x'.repeat(100)}`);
  await expect.poll(async () => (await screen()).x).toBeLessThan(-300);
  await phone.commit('\b'.repeat(80));
  await expect.poll(async () => (await screen()).x).toBeGreaterThanOrEqual(0);
  await phone.tap('Fit to this screen');
  await expect.poll(async () => (await scene.size(id)).cols).toBeLessThan(60);
  const fitted = await scene.size(id);
  await expect.poll(() => sizeShown(tab).innerText()).toBe(`${fitted.cols}×${fitted.rows}`);

  // As on iOS, where the keyboard slides over the page and only the visual viewport shrinks.
  const heights = new Set<number>();
  await scene.owner.watch();
  scene.owner.on('session.changed', (session) => session.id === id && heights.add(session.rows));
  // A busy machine can stop the slide for so long that it counts as over.
  const pauses = await page.evaluate(async () => {
    let pauses = 0;
    for (const height of [760, 680, 600, 520, 480]) {
      const began = performance.now();
      Object.defineProperty(visualViewport, 'height', { value: height, configurable: true });
      visualViewport!.dispatchEvent(new Event('resize'));
      await new Promise(requestAnimationFrame);
      if (performance.now() - began > 250) pauses++;
    }
    return pauses;
  });
  await expect.poll(async () => (await tab.lines()).length).toBeLessThan(fitted.rows - 21);
  const [bar, shown] = [await boxOf(tab, '.key-bar'), await screen()];
  expect(bar.y + bar.height).toBe(480);
  expect(shown.y + shown.height).toBeLessThan(bar.y);
  await expect.poll(() => heights).toContain((await tab.lines()).length);
  heights.delete(fitted.rows);
  expect(heights.size).toBeLessThanOrEqual(1 + pauses);

  await phone.swipe(spread(60, 90));
  await expect.poll(async () => (await scene.size(id)).cols).toBeLessThan(fitted.cols - 10);

  await scene.owner.call('user.add', { name: 'colleague', role: 'operator', workspace: 'ops' });
  await scene.owner.call('lease.grant', { session: id, to: 'colleague' });
  await tab.hasStatus('Control', 'colleague');
  await phone.tap('Compose');
  await phone.commit('kept');
  await phone.tap('Type without Enter');
  await tab.sees('colleague has control.');
  expect(await page.getByLabel('Text to send').inputValue()).toBe('kept');
  expect(await seriousFindings(page, '.key-bar')).toEqual([]);
});
