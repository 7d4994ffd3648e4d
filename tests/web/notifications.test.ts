import { expect, test } from 'vitest';
import { receiver } from '../support/receivers.ts';
import { waitFor } from '../support/stack.ts';
import { seriousFindings } from './axe.ts';
import { PASSWORD, useScene } from './scene.ts';

const scene = useScene({}, { whole: true });

test('a device turns push on, its service worker shows what the relay sent, and signing out ends it', async () => {
  const listener = await receiver(scene.stack);
  const { key } = await scene.owner.call('notification.key', {});
  const [device, hook] = [listener.device(key), listener.hook()];
  const tab = await scene.member('operator', 'operator', undefined, { permissions: ['notifications'] });
  const { page } = tab;
  await tab.goTo('Notifications');
  // Chromium's own push service is on the Internet, so the subscription is the receiver's.
  await page.evaluate((subscription) => {
    PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
      window.subscribedWith = applicationServerKey;
      return { ...subscription, toJSON: () => subscription };
    };
  }, device.subscription);
  await tab.button('Turn on').click();
  await tab.sees('That address is private.');
  await scene.owner.call('notification.allow', { network: listener.network });
  await tab.button('Turn on').click();
  await tab.sees(/^this device$/);
  expect(await page.evaluate('subscribedWith')).toBe(key);

  await tab.button('New webhook').click();
  await page.getByLabel('URL').fill(hook.url);
  await page.getByLabel('A host goes offline').uncheck();
  expect(await seriousFindings(page)).toEqual([]);
  await tab.button('Add').click();
  hook.secret = await tab.dialog.getByText('whsec_').innerText();
  await tab.confirm('Done');
  await tab.sees('5 of 6 kinds');
  hook.answers.push([500]);
  await tab.button(`Test ${listener.network}`).click();
  expect(await hook.next()).toMatchObject({ type: 'test' });
  await tab.sees(/Failed just now. It answered 500/);
  expect(await seriousFindings(page)).toEqual([]);

  const session = await scene.shell();
  await scene.owner.call('notification.send', { text: '<b>Look</b> here', session, all: true });
  const cdp = await page.context().newCDPSession(page);
  const registrations = [];
  cdp.on('ServiceWorker.workerRegistrationUpdated', (event) => registrations.push(...event.registrations));
  await cdp.send('ServiceWorker.enable');
  const { registrationId } = await waitFor('the registration', () => registrations[0]);
  const [worker] = page.context().serviceWorkers();
  await worker.evaluate(() => {
    const show = self.registration.showNotification.bind(self.registration);
    self.shown = new Promise(
      (resolve) => (self.registration.showNotification = (...given) => show(...given).then(resolve)),
    );
  });
  const data = JSON.stringify(await device.next());
  await cdp.send('ServiceWorker.deliverPushMessage', { origin: scene.url, registrationId, data });
  // Only the system's own tap may open a window, so this one notes which window is asked for.
  const tapped = await worker.evaluate(async () => {
    await self.shown;
    const [notification] = await self.registration.getNotifications();
    const opened = new Promise((resolve) => (self.clients.openWindow = resolve));
    self.dispatchEvent(
      Object.assign(new self.NotificationEvent('notificationclick', { notification }), { waitUntil() {} }),
    );
    return { title: notification.title, body: notification.body, url: await opened };
  });
  expect(tapped).toEqual({ title: 'Message from owner', body: '<b>Look</b> here', url: `${scene.url}/s/${session}` });

  await page.goto(`${scene.url}/account`);
  await page.getByRole('button', { name: 'Sign out', exact: true }).first().click();
  await page.getByLabel('Password').waitFor();
  expect(await scene.owner.call('notification.send', { text: 'again', workspace: 'ops' })).toEqual({
    devices: 0,
    webhooks: 1,
  });
  await page.goto(tapped.url);
  await page.getByLabel('Name').fill('operator');
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await tab.hasStatus('Connection', 'live');
});

test('the app can be installed, stores nothing, waits for a relay that is away, and follows an upgrade', async () => {
  const tab = await scene.ownerAt('/hosts');
  const { page } = tab;
  await page.evaluate(() => navigator.serviceWorker.ready);
  const cdp = await page.context().newCDPSession(page);
  expect((await cdp.send('Page.getAppManifest')).errors).toEqual([]);
  const { installabilityErrors } = await cdp.send('Page.getInstallabilityErrors');
  expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);

  // To a page that runs another script than the relay serves, the relay has been upgraded.
  await page.evaluate(() => {
    document.querySelector('script[type=module]').setAttribute('src', '/assets/index-earlier.js');
  });
  const opened = await page.context().newPage();
  await scene.stack.relay.kill('SIGTERM');
  await opened.goto(`${scene.url}/approvals#kept`);
  await opened.getByText('The relay is out of reach').waitFor();
  expect(await seriousFindings(opened)).toEqual([]);
  await scene.stack.startRelay();
  await tab.sees('ptyline has been upgraded.');
  await Promise.all([page.waitForEvent('load'), tab.goTo('Tokens')]);
  await tab.sees('API tokens');
  await opened.getByText('Nothing is waiting').waitFor();
  expect(opened.url()).toBe(`${scene.url}/approvals#kept`);
  expect(await page.evaluate(() => caches.keys())).toEqual([]);
});
