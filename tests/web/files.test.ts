import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Locator, Route } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { SshWorld } from '../support/sshd.ts';
import { ROOT } from '../support/stack.ts';
import { seriousFindings } from './axe.ts';
import type { Tab } from './browser.ts';
import { PHONE } from './handset.ts';
import { useScene } from './scene.ts';

const world = new SshWorld();
const scene = useScene(world.env);
afterAll(() => world.close());

const ODD = `-n it's "$(touch ran)"\n;touch ran\\`;
const PNG = readFileSync(join(ROOT, 'clients/web/public/icons/192.png'));
const SCRIPTED =
  '<svg xmlns="http://www.w3.org/2000/svg" onload="console.error(1)"><script>console.error(2)</script></svg>';

function fill(directory: string, files: Record<string, string | Buffer>): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

/** As from a file manager. */
async function drop({ page }: Tab, target: Locator, ...files: string[]): Promise<void> {
  const cdp = await page.context().newCDPSession(page);
  const { x, y, width, height } = (await target.boundingBox())!;
  const at = { x: x + width / 2, y: y + height / 2, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await cdp.send('Input.dispatchDragEvent', { type, ...at });
}

test('files are browsed, changed, moved both ways and dropped on a terminal, by those who may', async () => {
  const { directory } = scene.stack;
  const big = randomBytes(3_000_000);
  const work = fill(join(directory, 'work'), {
    'a.txt': 'old',
    'x.svg': SCRIPTED,
    picture: PNG,
    'x.pdf': big.subarray(0, 999),
    'many/0': '',
  });
  for (let n = 1; n < 10_000; n++) linkSync(join(work, 'many/0'), join(work, `many/${n}`));
  const mine = fill(join(directory, 'mine'), {
    'a.txt': 'new',
    big,
    'big-too': big,
    [ODD]: 'odd',
    'tree/sub/leaf': 'leaf',
    'picked/one': '1',
  });
  mkdirSync(join(mine, 'tree/hollow'));
  const text = (name: string): string => readFileSync(join(work, name), 'utf8');
  const partials = (): string[] => readdirSync(work).filter((name) => name.endsWith('.part'));

  const id = await scene.shell();
  const tab = await scene.controller(id);
  const { page } = tab;
  const panel = page.getByRole('region', { name: 'Files', exact: true });
  const path = page.getByLabel(/^Path on/);
  const isAt = (wanted: string) => expect.poll(() => path.inputValue()).toBe(wanted);
  const isOn = (name: string) => expect.poll(() => page.evaluate(() => document.activeElement?.ariaLabel)).toBe(name);
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key);
  };
  async function pick(open: () => Promise<void>, files: string | string[]): Promise<void> {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), open()]);
    await chooser.setFiles(files);
  }
  const upload = (name: string) => pick(() => tab.button('Upload').click(), join(mine, name));
  async function saved(item: string, name: string): Promise<[string, string]> {
    const [download] = await Promise.all([page.waitForEvent('download'), tab.choose(item, `Actions for ${name}`)]);
    return [download.suggestedFilename(), await download.path()];
  }

  // It opens where the shell is, and a large directory works by keyboard.
  await tab.run('cd work');
  await tab.button('Files').click();
  await isAt(work);
  await isOn('many/');
  await press('Enter');
  await isOn('0');
  await tab.button('Refresh').locator('svg').waitFor();
  await press('End');
  await isOn('9999');
  expect(await panel.getByRole('listitem').count()).toBeLessThan(60);
  await page.keyboard.type('7654');
  await press('ArrowDown');
  await isOn('7654');
  await press('Backspace');
  await isOn('many/');

  // A preview is text or a raster image, whatever the name says.
  await tab.button('x.svg').click();
  await expect.poll(() => panel.locator('pre').innerText()).toBe(SCRIPTED);
  await press('Escape');
  await isOn('x.svg');
  await press('ArrowUp', 'Enter');
  await tab.sees('Only UTF-8 text and raster images have a preview.');
  await press('Escape');
  await path.fill('nowhere');
  await press('Enter');
  await tab.sees(`Cannot list ${work}/nowhere: no such file or directory.`);
  await path.fill('~/work/picture');
  await press('Enter');
  await expect.poll(() => panel.getByRole('img').evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(192);
  expect(await seriousFindings(page)).toEqual([]);
  await press('Escape');

  // Nothing is replaced unasked.
  await upload('a.txt');
  await tab.confirm('Skip');
  await upload('a.txt');
  await tab.confirm('Keep both');
  await tab.button('a-2.txt').waitFor();
  expect([text('a.txt'), text('a-2.txt')]).toEqual(['old', 'new']);
  await upload('a.txt');
  await tab.confirm('Replace');
  await expect.poll(() => text('a.txt')).toBe('new');
  await pick(() => tab.choose('Upload a folder…', 'Folder menu'), join(mine, 'picked'));
  await tab.button('picked/').waitFor();
  await drop(tab, panel, join(mine, 'tree'));
  await tab.button('tree/').waitFor();
  expect([text('picked/one'), text('tree/sub/leaf'), existsSync(join(work, 'tree/hollow'))]).toEqual([
    '1',
    'leaf',
    true,
  ]);

  // An upload that has stopped half way is cancelled, or resumed.
  let late: (route: Route) => unknown = () => undefined;
  const offsets: number[] = [];
  await page.route('**/api/v1/transfers/*', (route) => {
    const { parts: [{ offset }] = [{ offset: undefined }] } = JSON.parse(
      route.request().postDataBuffer()!.toString().split('\n', 1)[0]!,
    );
    if (offset !== undefined) offsets.push(offset);
    return offset > 300_000 ? late(route) : route.continue();
  });
  await upload('big-too');
  await panel.getByText(/^1\d%, .* of 2.9 MiB/).waitFor();
  expect([partials().length, await seriousFindings(page)]).toEqual([1, []]);
  await tab.button('Cancel big-too').click();
  await expect.poll(partials).toEqual([]);
  late = (route) => route.fulfill({ status: 429, json: { error: { code: 'busy', message: 'Too many at once.' } } });
  await upload('big');
  await tab.button('Resume big').waitFor();
  [late, offsets.length] = [(route) => route.continue(), 0];
  await tab.button('Resume big').click();
  await tab.button('big').waitFor();
  expect(Math.min(...offsets)).toBeGreaterThan(0);
  expect([readFileSync(join(work, 'big')).equals(big), existsSync(join(work, 'big-too'))]).toEqual([true, false]);
  await page.unrouteAll();

  const fileRows = async () => (await scene.owner.call('audit.list', { action: 'file' })).map(({ action }) => action);
  const before = await fileRows();
  const [svgName, svg] = await saved('Download', 'x.svg');
  expect([svgName, readFileSync(svg, 'utf8')]).toEqual(['x.svg', SCRIPTED]);
  await expect.poll(fileRows).toEqual([...before, 'file.download']);
  const [zipName, zip] = await saved('Download as ZIP', 'tree');
  expect([zipName, readFileSync(zip, 'latin1')]).toEqual(['tree.zip', expect.stringMatching(/^PK.*tree\/sub\/leaf/s)]);

  await tab.choose('New folder…', 'Folder menu');
  await page.keyboard.insertText('<b>made');
  await tab.confirm('Create');
  await isOn('<b>made/');
  await press('F2');
  await page.getByLabel('Name', { exact: true }).fill('tree');
  await press('Enter');
  await tab.sees('tree already exists.');
  await page.getByLabel('Name', { exact: true }).fill("$'two\\nlines'");
  await tab.confirm('Rename');
  await isOn("$'two\\nlines'/");
  expect(existsSync(join(work, 'two\nlines'))).toBe(true);
  await press('Delete');
  await tab.confirm('Delete');
  expect(existsSync(join(work, 'two\nlines'))).toBe(false);

  // A dropped file's path is typed as one word, and runs nothing.
  await tab.button('Close Files').click();
  const terminal = page.locator('.terminal-box');
  const missed = await page.getByRole('navigation').evaluate((beside) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([], 'missed'));
    return beside.dispatchEvent(new DragEvent('dragover', { dataTransfer, bubbles: true, cancelable: true }));
  });
  expect(missed, 'left to the browser, which would open it').toBe(false);
  await page.keyboard.insertText('clear; cat ');
  await drop(tab, terminal, join(mine, ODD));
  await tab.shows(/cat '.*ran'\\\\$/ms);
  await tab.run('> seen');
  await expect.poll(() => existsSync(join(work, 'seen')) && text('seen')).toBe('odd');
  expect(existsSync(join(work, 'ran'))).toBe(false);
  await page.evaluate(
    async (bytes) => {
      const image = new Blob([new Uint8Array(bytes)], { type: 'image/png' });
      await navigator.clipboard.write([new ClipboardItem({ 'image/png': image })]);
    },
    [...PNG],
  );
  await page.keyboard.insertText('head -c4 ');
  await press('Control+Shift+V');
  await tab.shows(/work\/pasted-\d{8}-\d{6}\.png/);
  await press('Enter');
  await tab.shows('PNG');

  const observer = await scene.member('watcher', 'observer', id);
  await observer.button('Notes').waitFor();
  expect(await observer.button('Files').count()).toBe(0);
  await drop(observer, observer.page.locator('.terminal-box'), join(mine, 'big-too'));
  await observer.page.getByRole('log').getByText('Observers cannot upload files.').waitFor();
  await observer.page.close();

  // A profile's files need no session, and its first key is confirmed.
  const server = await world.server({ known: false });
  await scene.owner.call('ssh.add', { name: 'db', host: 'box', workspace: 'ops', target: server.address });
  fill(server.home, { 'logs/far.log': 'from afar' });
  await tab.goTo('SSH');
  await tab.button('Files of db').click();
  await tab.confirm('Trust');
  await tab.button('logs/').waitFor();
  await tab.button('logs/').click();
  await tab.button('far.log').waitFor();
  expect(new URL(page.url()).searchParams.get('path')).toBe(join(server.home, 'logs'));

  const agent = await scene.stack.client(
    (await scene.owner.call('agent.create', { name: 'asker', workspace: 'ops', policy: 'ask' })).token,
  );
  await agent.call('ssh.run', { profile: 'db', command: 'uptime', timeoutMs: 0 });
  await tab.goTo('Approvals');
  await expect.poll(() => page.locator('article dl').innerText()).toContain(`Server\ndb (${server.address})\n`);
  await scene.owner.call('approval.deny', { id: (await scene.owner.call('approval.list', {}))[0].id });

  // On a phone the panel is the whole screen, here with the files of an SSH session's server.
  const { id: far } = await scene.owner.call('session.start', { ssh: 'db' });
  await scene.owner.call('run.exec', { session: far, command: 'cd logs' });
  const phone = await scene.ownerAt(`/s/${far}`, { ...PHONE, colorScheme: 'dark' });
  await phone.choose('Files');
  await phone.button('far.log').waitFor();
  await phone.button('far.log').tap();
  await phone.sees('from afar');
  expect((await phone.page.getByRole('region', { name: 'Files', exact: true }).boundingBox())!.width).toBe(390);
  await phone.button('Close Files').tap();

  server.cut();
  const reason = phone.page.getByRole('alert').getByText('Disconnected from db');
  const [below, screen] = [await reason.boundingBox(), await phone.page.locator('.terminal-box').boundingBox()];
  expect(below!.y).toBeGreaterThan(screen!.y + screen!.height);
  await phone.button('Dismiss the reason').tap();
  await reason.waitFor({ state: 'detached' });
  await phone.button('Reconnect').waitFor();
});
