import { beforeAll, expect, test } from 'vitest';
import { seriousFindings } from './axe.ts';
import { useScene } from './scene.ts';

const scene = useScene();

/** Only contrast depends on the scheme. */
async function findings({ page }, place) {
  await page
    .getByRole('status')
    .filter({ hasText: /^(Loading|Signing in|Opening).*…$/ })
    .first()
    .waitFor({ state: 'detached' });
  const found = [];
  for (const [colorScheme, rules] of [['light'], ['dark', ['color-contrast', 'link-in-text-block']]]) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-scheme="${colorScheme}"]`).waitFor({ state: 'attached' });
    found.push(
      ...(await seriousFindings(page, 'html', rules)).map((finding) => `${place}, ${colorScheme}: ${finding}`),
    );
  }
  return found;
}

/** Presses Tab until a control has the focus, and then Enter. */
async function byKeyboard({ page }, control) {
  await control.waitFor();
  for (let presses = 0; !(await control.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, `Tab does not reach ${control}`).toBeLessThan(80);
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
}

let session;
beforeAll(async () => {
  const { owner, stack } = scene;
  ({ id: session } = await stack.session('build', ['bash']));
  await owner.call('run.exec', { session, command: 'echo compiled; false' });
  await owner.call('notes.append', {
    workspace: 'ops',
    text: '# Outage\n\nSee [the log](/audit), `make` and **this**.',
  });
  const { token } = await owner.call('agent.create', { name: 'fixer', workspace: 'ops' });
  await (await stack.client(token)).call('run.start', { session, command: 'make clean' });
});

test('every page in the sidebar, and the dialog in its bar, opens by keyboard and has no serious finding', async () => {
  const tab = await scene.ownerAt('/');
  const links = tab.page.getByRole('navigation').locator('a:not([href^="/s/"], [href^="/w/"])');
  await links.first().waitFor();
  const found = [];
  const paths = new Set(await links.evaluateAll((all) => all.map(({ pathname }) => pathname)));
  expect(paths.size).toBeGreaterThan(12);
  for (const path of paths) {
    await byKeyboard(tab, links.and(tab.page.locator(`[href="${path}"]`)).last());
    await tab.page.waitForURL(scene.url + path);
    await tab.page.getByRole('heading', { level: 1 }).waitFor();
    found.push(...(await findings(tab, path)));
    for (const action of await tab.page.locator('main header button.primary').all()) {
      await action.press('Enter');
      await tab.dialog.waitFor();
      found.push(...(await findings(tab, `the dialog of ${path}`)));
      await tab.page.keyboard.press('Escape');
      await tab.dialog.waitFor({ state: 'detached' });
    }
  }
  expect(found).toEqual([]);
});

test.each([
  ['a desktop', {}],
  ['a phone', { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true }],
])('the pages with a terminal or notes have no serious finding on %s', async (_, options) => {
  const tab = await scene.ownerAt(`/s/${session}`, options);
  await tab.shows('compiled');
  const found = await findings(tab, 'a session');
  await tab.button('Session menu').click();
  found.push(...(await findings(tab, 'its menu')));
  for (const [path, text] of [
    ['/w/ops', 'compiled'],
    [`/review/${session}`, 'echo compiled'],
    ['/notes/ops', 'Outage'],
  ]) {
    await tab.page.goto(scene.url + path);
    await tab.page.getByText(text).filter({ visible: true }).first().waitFor();
    found.push(...(await findings(tab, path)));
  }
  expect(found).toEqual([]);
});

test('the pages for those who are not signed in have no serious finding', async () => {
  const tab = await scene.tab();
  const found = [];
  for (const link of [
    scene.url,
    (await scene.owner.call('user.add', { name: 'newcomer' })).link,
    (await scene.owner.call('invite.create', { session })).link,
  ]) {
    await tab.page.goto(link);
    await tab.page.locator('form input:visible').first().waitFor();
    found.push(...(await findings(tab, new URL(link).pathname)));
  }
  await tab.page.getByLabel('Your name').fill('visitor');
  await tab.page.keyboard.press('Enter');
  await tab.shows('compiled');
  expect([...found, ...(await findings(tab, "a guest's terminal"))]).toEqual([]);
});
