import { expect, test } from 'vitest';
import { launch, type Tab } from './browser.ts';
import { useScene } from './scene.ts';

const scene = useScene();

test('a reload keeps the screen, the modes and the lease, and writes nothing to the program', async () => {
  const program = String.raw`stty -icanon -echo; printf '\e[?1h\e[?2004h\e[?1002h\e[?1006h\e[?1004h'; seq 300000; echo got:0; cat -v`;
  const { id } = await scene.stack.session('modes', ['sh', '-c', program]);
  await scene.stack.shows(id, 'got:0');
  const tab = await scene.ownerAt(`/s/${id}`);
  await expect.poll(async () => (await tab.lines()).length).toBeGreaterThan(24);
  await tab.shows(/300000\ngot:0/);
  const { epoch } = await scene.owner.call('session.status', { session: id });
  const before = await tab.lines();

  await tab.page.reload();
  await expect.poll(() => tab.lines()).toEqual(before);
  await tab.hasStatus('Control', /You have control$/);
  await tab.page.keyboard.press('ArrowUp');
  await tab.paste('pasted');
  await tab.shows('pasted');
  await tab.page.locator('.xterm-screen').click({ position: { x: 2, y: 2 } });
  await tab.shows(/got:0\n\^\[OA\^\[\[200~pasted\^\[\[201~\^\[\[<0;1;1M\^\[\[<0;1;1m$/);
  expect(await scene.owner.call('session.status', { session: id })).toMatchObject({ epoch });
});

test("each query is answered once, with the controller's colours, whoever watches or reloads", async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id, { colorScheme: 'light' });
  const other = await scene.member('second', 'operator', id, { colorScheme: 'dark' });
  await tab.run(String.raw`clear; stty -icanon -echo; printf '\e[c\e[6n\e]11;?\a'; cat -v`);
  await other.shows('rgb:');
  await Promise.all([tab.page.reload(), other.page.reload()]);
  await Promise.all([tab.hasStatus('Control', 'You have control'), other.shows('rgb:')]);
  await tab.page.keyboard.type('.');
  await other.shows(/^\^\[\[\?[\d;]+c\^\[\[1;1R\^\[\]11;rgb:ffff\/ffff\/ffff\^G\.\n/);
});

test("OSC 52 writes only the live controller's clipboard, and never reads it", async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id);
  const other = await scene.member('bystander', 'operator', id);
  // Browser profiles share one system clipboard, so the bystander's writes are counted instead.
  await other.page.evaluate(
    () => (navigator.clipboard.writeText = async (text) => console.error(`The bystander's clipboard got ${text}.`)),
  );
  await tab.run(String.raw`clear; stty -icanon -echo; printf '\e]52;c;T0xE\a\e]52;c;?\a'; echo sent:$((0)); cat -v`);
  await expect.poll(() => tab.clipboard()).toBe('OLD');
  await other.shows('sent:0');

  await tab.page.evaluate(() => navigator.clipboard.writeText('NEW'));
  await tab.page.reload();
  await tab.shows('sent:0');
  await tab.page.keyboard.type('.');
  await tab.shows(/^sent:0\n\.\n/);
  expect(await tab.clipboard()).toBe('NEW');
});

test('a paste cannot end its own bracket', async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id);
  await tab.paste('echo one-$((1))\x1b[201~\recho two-$((2))\r');
  await tab.shows('echo two-$((2))');
  await tab.page.keyboard.press('Control+C');
  await tab.shows(/\^C\n*\$/);
  await tab.run('echo three-$((3))');
  await tab.shows('three-3');
  expect(await scene.output(id)).not.toMatch(/one-1|two-2/);
});

test('emoji and CJK take the columns that the host gives them, before and after a reload', async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id);
  const { cols } = await scene.size(id);
  // Each x overwrites column 7, and the last character does not fit its row: a wrong width moves either.
  const sample = ['漢字かな12', '🙂🚀🧪🎉12', 'e\u0301ＡＢ한글12'].map((line) => `${line}\\e[7Gx\\n`).join('');
  await tab.run(`clear; printf '${sample}\\e[${cols}G漢end\\n'`);
  await tab.shows(/^漢end\n\$/m);
  const { lines } = (await scene.stack.json(['view', '-s', id, '--no-wait'])) as { lines: string[] };
  const expected = lines.map((line) => line.trimEnd());
  expect(expected.slice(0, 2)).toEqual(['漢字かx 12', '🙂🚀🧪x 12']);
  expect(await tab.lines()).toEqual(expected);
  await tab.page.reload();
  await expect.poll(() => tab.lines()).toEqual(expected);
});

test('find, copy and links work, and plain Ctrl keys go to the shell', async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id);
  const { page } = tab;
  await tab.run('clear; echo needle$((1)); seq 500');
  await tab.shows(/500\n\$/);
  await tab.shortcut('F');
  await page.keyboard.type('needle1');
  await tab.sees('1 of 1');
  const word = await tab.pointAt('needle1');
  await page.keyboard.press('Escape');
  await page.mouse.dblclick(word.x, word.y);
  await tab.shortcut('C');
  await expect.poll(() => tab.clipboard()).toBe('needle1');

  const link = (target: string, text: string): string => String.raw`\e]8;;${target}\a${text}\e]8;;\a\n`;
  await tab.run(
    `clear; printf '${link('javascript:void(0)', 'script')}${link(`${scene.url}/healthz`, 'health')}'; stty -icanon -echo -iexten; echo keys:$((0)); cat -v`,
  );
  await tab.shows(/^script\nhealth\nkeys:0/);
  for (const key of ['F', 'V', 'K']) await page.keyboard.press(`Control+${key}`);
  await tab.shows('^F^V^K');

  const [script, health] = [await tab.pointAt('script'), await tab.pointAt('health')];
  await page.mouse.click(script.x, script.y);
  await page.mouse.move(health.x, health.y);
  await tab.sees(`${scene.url}/healthz`);
  const [opened] = await Promise.all([page.context().waitForEvent('page'), page.mouse.click(health.x, health.y)]);
  await opened.waitForURL(`${scene.url}/healthz`);
  expect(page.context().pages()).toHaveLength(2);
});

test('WebGL draws where there is one, and the DOM takes over when its context is lost', async () => {
  const id = await scene.shell();
  const browser = await launch({ webgl: true });
  try {
    const tab = await scene.ownerAt(`/s/${id}`, { viewport: { width: 800, height: 400 } }, browser);
    await tab.hasStatus('Control', 'You have control');
    await tab.page.locator('.xterm-rows').waitFor({ state: 'detached' });
    await tab.run(String.raw`printf '\e[48;2;255;0;255m\e[2J'; echo drawn-$((1))`);
    await expect.poll(() => centreOf(tab)).toEqual([255, 0, 255]);

    await tab.page.locator('.xterm-screen canvas').evaluateAll((canvases: HTMLCanvasElement[]) => {
      for (const canvas of canvases) canvas.getContext('webgl2')?.getExtension('WEBGL_lose_context')?.loseContext();
    });
    await tab.shows('drawn-1');
  } finally {
    await browser.close();
  }
});

/** The colour that a person sees in the middle of the terminal. */
async function centreOf({ page }: Tab): Promise<number[]> {
  const png = await page.screenshot({ clip: { x: 350, y: 200, width: 1, height: 1 } });
  return page.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext('2d')!;
      context.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
      return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    },
    [...png],
  );
}
