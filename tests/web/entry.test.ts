import { expect, test } from 'vitest';
import { PASSWORD, useScene } from './scene.ts';

const scene = useScene({}, { pglite: true });

test('the login link opens a focused shell that the person controls, and works once', async () => {
  const tab = await scene.tab();
  await tab.page.goto(scene.stack.loginUrl);
  await tab.hasStatus('Control', 'You have control');
  expect(tab.page.url()).toMatch(/\/s\/[\w-]+$/);
  await tab.page.keyboard.type('echo $((6 * 7))-typed\n');
  await tab.shows(/42-typed/);

  const shell = tab.page.url();
  await tab.page.goto(scene.stack.loginUrl);
  await tab.page.waitForURL(shell);
  await tab.hasStatus('Control', 'You have control');
  await tab.shows(/42-typed/);
  expect(await scene.owner.call('session.list', {})).toHaveLength(1);

  const stranger = await scene.tab();
  await stranger.page.goto(scene.stack.loginUrl);
  await stranger.button('Sign in').waitFor();
  expect(await stranger.page.getByRole('alert').innerText()).toMatch(/link|code/);
  expect(stranger.page.url()).not.toContain('#');
});

test('an invited person chooses a password, signs out, and signs in again at the page they asked for', async () => {
  const { link } = await scene.owner.call('user.add', { name: 'newcomer' });
  const tab = await scene.tab();
  const { page } = tab;
  await page.goto(link);
  await tab.sees('Welcome, newcomer');
  await page.getByLabel('New password').fill(PASSWORD);
  await page.getByLabel('Repeat it').fill(PASSWORD);
  await tab.button('Accept invitation').click();
  await tab.sees('No sessions yet');
  expect(await page.evaluate(() => [document.cookie, JSON.stringify([localStorage, sessionStorage])])).toEqual([
    '',
    '[{},{}]',
  ]);

  await tab.goTo('Account of newcomer');
  await tab.button('Sign out').click();
  await tab.button('Sign in').waitFor();
  expect(await page.getByRole('alert').count()).toBe(0);
  await page.goto(link);
  await tab.sees('This invitation cannot be used');

  await page.goto(`${scene.url}/hosts`);
  await page.getByLabel('Name').fill('newcomer');
  await page.getByLabel('Password').fill('not the password');
  await tab.button('Sign in').click();
  await page.getByRole('alert').waitFor();
  await page.getByLabel('Password').fill(PASSWORD);
  await tab.button('Sign in').click();
  await tab.sees('No hosts yet');
});

test('losing a membership closes the view, and a revoked login signs out, each with its reason', async () => {
  const id = await scene.shell();
  const tab = await scene.member('leaver', 'observer', id);
  await scene.owner.call('workspace.remove', { workspace: 'ops', user: 'leaver' });
  await tab.hasStatus('Connection', 'closed');
  expect(await tab.page.getByRole('alert').innerText()).toMatch(/not a member/);

  const login = (await scene.owner.call('token.list', {})).find(({ user }) => user === 'leaver')!;
  await scene.owner.call('token.revoke', { id: login.id });
  await tab.button('Sign in').waitFor();
  expect(await tab.page.getByRole('alert').innerText()).toMatch(/revoked/);
});
