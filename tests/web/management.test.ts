import { expect, test } from 'vitest';
import { Machine } from '../support/stack.ts';
import { PASSWORD, useScene } from './scene.ts';

const scene = useScene();

test('a session is started, renamed, moved, restarted and stopped', async () => {
  const tab = await scene.ownerAt('/');
  const { page } = tab;
  await page.getByRole('main').getByRole('button', { name: 'New session' }).click();
  await page.getByLabel('Name').fill('no spaces');
  await tab.button('Start').click();
  await tab.sees('a name is letters');
  await page.getByLabel('Name').fill('draft');
  await tab.dialog.getByLabel('Command').fill('echo started-as-$$; read code; exit $code');
  await tab.confirm('Start');
  await tab.shows('started-as-');
  await tab.run('7');
  await tab.hasStatus('Connection', 'exited with code 7');
  await tab.button('Restart').click();
  await tab.hasStatus('Control', /You have control$/);

  await tab.choose('Rename…');
  await tab.dialog.getByRole('textbox').fill('deploy');
  await tab.confirm('Rename');
  await page.getByRole('heading', { name: 'deploy' }).waitFor();

  const colleague = await scene.member('colleague', 'observer');
  await colleague.sees('No sessions yet');
  await tab.choose('Move to workspace…');
  await tab.confirm('Move');
  await colleague.goTo('deploy');
  await colleague.shows('started-as-');

  const before = page.url();
  await tab.choose('Restart…');
  await tab.confirm('Restart');
  await expect.poll(() => page.url()).not.toBe(before);
  await colleague.page.waitForURL(page.url());
  await colleague.hasStatus('Connection', 'live');

  await tab.choose('Stop…');
  await tab.confirm('Stop');
  await tab.sees('No sessions yet');
  await colleague.sees('This session was stopped');
});

test('workspaces, members and users are managed', async () => {
  const tab = await scene.ownerAt('/workspaces');
  const { page } = tab;
  await tab.button('New workspace').click();
  await page.getByLabel('Name').fill('incident');
  await tab.confirm('Create');
  const card = page.getByRole('region', { name: 'incident' });
  await card.getByRole('button', { name: /^Open / }).click();
  await tab.confirm('Open');

  await tab.goTo('Users');
  await tab.button('Invite user').click();
  await page.getByLabel('Name').fill('helper');
  await tab.button('Create link').click();
  await tab.button('Copy link').click();
  await expect.poll(() => tab.clipboard()).toContain(`${scene.url}/invite#`);
  await tab.confirm('Done');

  await tab.goTo('Workspaces');
  await card.getByRole('button', { name: 'Add member' }).click();
  await tab.dialog.getByLabel('User').selectOption('helper');
  await tab.confirm('Add');
  await card.getByLabel('Role of helper').selectOption('observer');
  const incident = async () => (await scene.owner.call('workspace.list', {})).find(({ name }) => name === 'incident')!;
  await expect.poll(async () => (await incident()).members).toContainEqual({ name: 'helper', role: 'observer' });
  expect((await incident()).hosts).toHaveLength(1);

  await card.getByRole('button', { name: 'Remove helper' }).click();
  await tab.confirm('Remove');
  await card.getByText('helper').waitFor({ state: 'detached' });
  await card.getByRole('button', { name: /^Close / }).click();
  await tab.confirm('Close');
  await card.getByText('not open').waitFor();

  await tab.goTo('Users');
  await tab.button('Remove helper').click();
  await tab.confirm('Remove');
  await page.getByRole('row', { name: /helper/ }).waitFor({ state: 'detached' });
});

test('the command that the page shows adds a host, which can be removed', async () => {
  const tab = await scene.ownerAt('/hosts');
  await tab.button('Add host').click();
  await tab.page.getByLabel('Name').fill('spare');
  await tab.button('Get the command').click();
  const [program, ...args] = (await tab.dialog.locator('code').innerText()).split(' ');
  expect(program).toBe('ptyline');
  const machine = new Machine();
  scene.stack.onClose(() => machine.close());
  machine.spawn(args);
  await tab.sees('spare is online');
  await tab.confirm('Done');
  await tab.button('Remove spare').click();
  await tab.confirm('Remove');
  await tab.page.getByRole('row', { name: /spare/ }).waitFor({ state: 'detached' });
});

test('a token is issued and revoked, and its label stays text', async () => {
  const label = '<img src=x onerror=alert(1)>';
  const tab = await scene.ownerAt('/tokens');
  await tab.button('New token').click();
  await tab.page.getByLabel('Label').fill(label);
  await tab.button('Create').click();
  const token = await tab.dialog.locator('code').first().innerText();
  const whoami = async () =>
    (await fetch(`${scene.url}/api/v1/auth/whoami`, { headers: { authorization: `Bearer ${token}` } })).status;
  expect(await whoami()).toBe(200);
  await tab.confirm('Done');

  await tab.button(`Revoke ${label}`).click();
  await tab.confirm('Revoke');
  await tab.page.getByText(label).waitFor({ state: 'detached' });
  expect(await whoami()).toBe(401);
  await tab.goTo('Audit log');
  await tab.sees(label);
});

test('the audit log is filtered and paged', async () => {
  for (let count = 0; count < 55; count++) await scene.owner.call('token.create', { label: `bulk-${count}` });
  const tab = await scene.ownerAt('/audit');
  const { page } = tab;
  const labels = async () => (await page.locator('tbody').allInnerTexts()).join().match(/bulk-\d+/g) ?? [];
  const newestFirst = Array.from({ length: 55 }, (_, index) => `bulk-${54 - index}`);
  await page.getByLabel('Outcome').selectOption('Refused');
  await page.getByLabel('Action').fill('token');
  await tab.sees('Nothing matches');
  await page.getByLabel('Outcome').selectOption('Done');
  await expect.poll(labels).toEqual(newestFirst.slice(0, 50));
  await tab.button('Load older').click();
  await expect.poll(labels).toEqual(newestFirst);
  expect(await tab.button('Load older').count()).toBe(0);
});

test('a password is changed, and no page is wider than a phone', async () => {
  const tab = await scene.member('mobile', 'admin', undefined, { viewport: { width: 360, height: 700 } });
  const { page } = tab;
  for (const name of [
    'Sessions',
    'Approvals',
    'Recordings',
    'Commands',
    'Search',
    'Agents',
    'Hosts',
    'Workspaces',
    'Users',
    'Tokens',
    'Audit log',
    'Account',
  ]) {
    await tab.button('Show the sidebar').click();
    await tab.goTo(name);
    await page.locator('.card, h2').filter({ visible: true }).first().waitFor();
    expect(
      await page
        .locator('main, .scroll, .card')
        .evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).length),
      name,
    ).toBe(0);
  }

  await tab.button('Change password').click();
  await page.getByLabel('Current password').fill(PASSWORD);
  await page.getByLabel('New password').fill('another password');
  await page.getByLabel('Repeat it').fill('another password');
  await tab.confirm('Save');
  await tab.sees('Your password is saved');
});
