import { afterAll, expect, test } from 'vitest';
import { TestProvider } from '../support/provider.ts';
import { Machine, waitFor } from '../support/stack.ts';
import { appCode } from '../support/totp.ts';
import type { Tab } from './browser.ts';
import { PASSWORD, useScene } from './scene.ts';

const PHONE = {
  viewport: { width: 390, height: 760 },
  hasTouch: true,
  isMobile: true,
  userAgent: 'Mozilla/5.0 (Linux; Android 14) Chrome/130.0 Mobile Safari/537.36',
};

const provider = await TestProvider.listen();
const scene = useScene(provider.env);
afterAll(() => provider.close());

async function atProvider({ page }: Tab, subject: string, answer = 'Allow'): Promise<void> {
  await page.getByLabel('Subject').fill(subject);
  await page.getByRole('button', { name: answer }).click();
}

test('single sign-on names each failure, and ends at the link that was opened, here to sign a CLI in', async () => {
  const laptop = new Machine();
  scene.stack.onClose(() => laptop.close());
  const cli = laptop.spawn(['login', '--url', scene.url]);
  const [link, code] = await waitFor('the link', () => /http\S+#(\S+)/.exec(cli.stderr));
  const tab = await scene.tab();
  const { page } = tab;
  const sso = tab.button('Continue with Example ID');
  await page.goto(link);
  await sso.click();
  await tab.sees(/Single sign-on is not available: .* does not answer/);

  provider.serve(scene.url);
  await sso.click();
  await atProvider(tab, 'newcomer', 'Refuse');
  await tab.sees('Example ID refused the sign-in (access_denied: Not today)');
  expect(page.url()).toBe(`${scene.url}/sso`);
  await tab.button('Go to sign in').click();

  provider.claims.private = { email: 'private@example.org' };
  await sso.click();
  await atProvider(tab, 'private');
  await tab.sees('private@example.org cannot sign in: this relay does not allow that domain');
  await tab.button('Use another account').click();
  await atProvider(tab, 'newcomer');
  await tab.sees('Sign in a CLI as newcomer?');
  expect(page.url()).toBe(link);
  expect(await page.getByRole('main').innerText()).toMatch(new RegExp(`${code}[^]*CLI on [^]*127.0.0.1`));
  await tab.button('Confirm').click();
  await tab.sees('Go back to your terminal');
  expect([await cli.done, cli.stdout]).toEqual([0, `Signed in to ${scene.url} as newcomer.\n`]);
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);

  // An answer that was given to another browser.
  await page.goto(`${scene.url}/sso${(await provider.visit('stranger')).query}`);
  await tab.sees('not started in this browser tab');
});

test('a user connects single sign-on and turns on two-step sign-in, which both ways in then ask for', async () => {
  const tab = await scene.member('veteran', 'operator');
  const { page } = tab;
  await page.goto(`${scene.url}/account`);
  await tab.button('Connect').click();
  await atProvider(tab, 'employee-7');
  await tab.sees('Connected to employee-7@example.com');

  await tab.button('Turn on').click();
  const secret = await tab.dialog.locator('code').innerText();
  await page.getByLabel('Code from the app').fill(appCode(secret));
  await page.getByLabel('Current password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await tab.sees('Keep these recovery codes');
  const codes = (await tab.dialog.locator('code').innerText()).split('\n');
  await tab.confirm('Done');
  await tab.sees('On, with 10 recovery codes left');

  await tab.button('Sign out').click();
  await page.getByLabel('Name').fill('veteran');
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await page.getByLabel('Code from your authenticator app').fill(appCode(secret, 1));
  await page.keyboard.press('Enter');

  await tab.button('Sign out').click();
  await tab.button('Continue with Example ID').click();
  await tab.sees('Sign in as veteran');
  await tab.button('Use a recovery code instead').click();
  await page.getByLabel('Recovery code').fill(codes[9]!);
  await page.keyboard.press('Enter');
  await tab.sees('On, with 9 recovery codes left');
});

test('a recovered owner signs a phone in by a link that works once, and signs it out again', async () => {
  const desk = await scene.tab();
  await desk.page.goto((await scene.stack.json(['recover'])).link);
  await desk.sees('Recover owner');
  await desk.page.getByLabel('New password').fill(PASSWORD);
  await desk.page.getByLabel('Repeat it').fill(PASSWORD);
  await desk.button('Recover the account').click();
  await desk.goTo('Account of owner');
  await desk.button('Sign in a phone').click();
  await desk.sees(/Only this machine can open this.*--public-url/);
  const link = await desk.dialog.locator('code').innerText();

  const phone = await scene.tab(PHONE);
  await phone.page.goto(link);
  await phone.sees('Sign in as owner');
  await phone.button('Sign in').tap();
  await phone.page.waitForURL(/\/s\/[\w-]+$/);
  await phone.shows(/\S/);
  await desk.sees('Chrome on Android is signed in.');
  await desk.confirm('Done');

  await desk.button('Sign out Chrome on Android').click();
  await desk.confirm('Sign out');
  await phone.sees('This login was revoked');
  await expect
    .poll(() => desk.page.locator('tbody tr').allInnerTexts())
    .toEqual([expect.stringContaining('this device')]);
  await phone.page.goto(link);
  await phone.sees('This link has been used');
});
