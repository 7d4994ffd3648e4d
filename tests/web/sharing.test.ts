import { expect, test } from 'vitest';
import { useScene } from './scene.ts';

const scene = useScene();
const PHONE = { viewport: { width: 390, height: 750 }, hasTouch: true, isMobile: true };

test('a link from the dialog takes a guest on a phone from a name to control, through a reload, until it is revoked', async () => {
  const id = await scene.shell();
  const owner = await scene.controller(id);
  await owner.run('echo shown$((1+1))');
  await owner.button('Invite').click();
  await owner.dialog.getByLabel('may ask for control').check();
  await owner.button('Make a link').click();
  await owner.dialog.getByRole('img', { name: 'QR code of the link' }).waitFor();
  await owner.sees('Only this machine can open this link');
  const link = await owner.dialog.locator('code').innerText();
  await owner.confirm('Done');

  const guest = await scene.tab(PHONE);
  const requests: string[] = [];
  guest.page.on('request', (request) => requests.push(request.url().replace(/#.*/, '') + request.headers().referer));
  await guest.page.goto(link);
  await guest.sees('ask for control once admitted');
  await guest.page.getByLabel('Your name').fill('<b>Ann</b>');
  await guest.page.keyboard.press('Enter');
  await guest.shows('shown2');
  await guest.page.getByRole('log').getByText('once owner admits you').waitFor();
  expect(requests.join()).not.toContain(new URL(link).hash.slice(1));

  await owner.sees('<b>Ann</b> (guest)');
  await owner.button('Admit').click();
  await guest.page.reload();
  await guest.button('Ask for control').click();
  await owner.button('Grant').click();
  await guest.hasStatus('Control', 'You');
  await owner.hasStatus('Control', '<b>Ann</b> (guest) has control');
  await guest.run('echo typed$((1+1))');
  await owner.shows('typed2');
  await owner.button('Take it back').click();
  await owner.hasStatus('Control', 'You have control');

  await owner.choose('Invite by link…');
  await owner.button('Revoke').click();
  await guest.sees('This link was revoked.');
  await guest.page.reload();
  await guest.sees('This link does not work');
});

test('someone who is signed in joins as themselves, and a member lands on the session’s own page', async () => {
  const [shared, own] = [await scene.shell(), await scene.stack.session('own', undefined, { workspace: 'private' })];
  const linkTo = async (session) => (await scene.owner.call('invite.create', { session })).link;
  const tab = await scene.member('reader', 'observer');
  await tab.page.goto(await linkTo(own.id));
  await tab.sees('shared by owner');
  await tab.shows('$');
  const { views } = await scene.owner.call('session.status', { session: own.id });
  expect(views).toMatchObject([{ actor: { name: 'reader', kind: 'user' } }]);

  await tab.page.goto(await linkTo(shared));
  await tab.page.waitForURL(`${scene.url}/s/${shared}`);
  await tab.hasStatus('Connection', 'live');
});
