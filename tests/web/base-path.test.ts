import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { overHttp } from '../support/mcp.ts';
import { runNginx } from '../support/nginx.ts';
import { TestProvider } from '../support/provider.ts';
import { receiver } from '../support/receivers.ts';
import { BASH, Machine, ROOT, waitFor } from '../support/stack.ts';
import { useScene } from './scene.ts';

const BASE = '/tools/term';

const provider = await TestProvider.listen();
const scene = useScene(provider.env);
const laptop = new Machine();
/** One nginx passes the base path on, and has the public URL. The other takes it off. */
let passing, stripping;

beforeAll(async () => {
  const { stack } = scene;
  passing = await runNginx(stack, { nodes: [stack.url], base: BASE });
  stripping = await runNginx(stack, { nodes: [stack.url], base: BASE, strip: true });
  await stack.relay.kill('SIGTERM');
  const flags = ['--port', new URL(stack.url).port, '--public-url', `${passing.url}/`, '--trust-proxy'];
  stack.relay = await stack.service(['relay', ...flags]);
  provider.serve(passing.url);
  await stack.online();
  await laptop.ok(['login', stack.relay.ready.loginUrl]);
  const { code, url } = await laptop.json(['host', 'enroll', '--name', 'laptop']);
  await laptop.service(['host', '--url', url, '--code', code]);
  await scene.owner.call('workspace.allowHost', { workspace: 'ops', host: 'laptop' });
});
afterEach(() => {
  expect(passing.log('outside') + stripping.log('outside')).toBe('');
  // No query, and no part of a token.
  expect(passing.log('inside') + stripping.log('inside')).not.toMatch(/\?|eyJ/);
});
afterAll(async () => {
  provider.close();
  await laptop.close();
});

test('a deep link leads through single sign-on to a terminal, a reload, a guest, a replay and a download', async () => {
  const { url } = passing;
  const { id } = await scene.stack.session('incident', BASH, { host: 'laptop' });
  const tab = await scene.tab();
  const { page } = tab;
  await page.goto(`${url}/s/${id}`);
  await tab.button('Continue with Example ID').click();
  await page.getByLabel('Subject').fill('newcomer');
  await tab.button('Allow').click();
  await page.waitForURL(`${url}/s/${id}`);
  await scene.owner.call('workspace.add', { workspace: 'ops', user: 'newcomer', role: 'admin' });
  await tab.button('Take control').click();
  await tab.hasStatus('Control', 'You have control');
  await tab.run('echo typed-$((6 * 7))');
  await tab.shows('typed-42');
  await page.reload();
  await tab.hasStatus('Control', 'You have control');
  await tab.shows('typed-42');

  const cookies = await page.context().cookies();
  expect(cookies.flatMap(({ name, path }) => (name.startsWith('ptyline_') ? path : [])).sort()).toEqual([
    `${BASE}/api`,
    `${BASE}/api/v1/auth/refresh`,
  ]);
  expect(await page.evaluate(async () => (await navigator.serviceWorker.ready).scope)).toBe(`${url}/`);
  const named = await page.locator('[href], [src]').evaluateAll((all) => all.map((each) => each.href ?? each.src));
  expect(named.filter((address) => !address.startsWith(`${url}/`))).toEqual([]);
  const manifest = await (await fetch(named.find((address) => address.endsWith('.webmanifest')))).json();
  expect(new URL(manifest.start_url, `${url}/`).href).toBe(`${url}/`);

  const guest = await scene.tab();
  const { link } = await scene.owner.call('invite.create', { session: id });
  await guest.page.goto(link.replace(url, stripping.url));
  await guest.page.getByLabel('Your name').fill('Guest');
  await guest.page.keyboard.press('Enter');
  await guest.shows('typed-42');

  await scene.owner.call('session.stop', { session: id });
  const describe = () => scene.owner.call('recording.describe', { recording: id });
  await waitFor('the upload', async () => (await describe()).state === 'ended');
  await tab.goTo('Recordings');
  await page.getByRole('main').getByRole('link', { name: 'incident' }).click();
  await tab.shows('typed-42');
  expect(page.url()).toContain(`${url}/review/${id}`);

  // Cookies take no account of ports, so the login holds at the other nginx, and at the relay's own address.
  await page.goto(`${stripping.url}/review/${id}`);
  await tab.shows('typed-42');
  const [file] = await Promise.all([page.waitForEvent('download'), tab.choose('Plain text', 'Export')]);
  expect(readFileSync(await file.path(), 'utf8')).toContain('typed-42');
  await page.goto(`${scene.url}/tokens?kept#too`, { waitUntil: 'commit' });
  await tab.sees('API tokens');
  expect(page.url()).toBe(`${scene.url}${BASE}/tokens?kept#too`);
});

test('the CLI, the exported client and MCP work, and what the relay writes names the base path', async () => {
  const { token } = await scene.owner.call('agent.create', { name: 'bot', workspace: 'ops', policy: 'auto' });
  const { id: session } = await scene.stack.session('work', BASH, { host: 'laptop' });
  const { connect } = await import(join(ROOT, 'dist/client/index.js'));
  for (const { url } of [passing, stripping]) {
    const client = await connect({ url: `${url}/`, token });
    expect(await client.call('auth.whoami', {}).finally(() => client.close())).toMatchObject({ url: passing.url });
    const { use } = await overHttp(scene.stack, url, token);
    expect(JSON.stringify(await use('call', { method: 'session.list', input: {} }))).toContain(session);
    expect((await (await fetch(`${url}/api/openapi.json`)).json()).servers).toEqual([{ url: passing.url }]);
    expect(await (await fetch(`${url}/api/agent/skill.md`)).text()).toContain(`${passing.url}/mcp`);
    expect((await fetch(`${url}/readyz`)).headers.get('content-type')).toContain('json');
  }

  const [bytes, sent, copy] = [randomBytes(3_000_000), join(laptop.directory, 'sent'), join(laptop.directory, 'copy')];
  writeFileSync(sent, bytes);
  await laptop.ok(['cp', sent, `laptop:${copy}`]);
  expect(readFileSync(copy).equals(bytes)).toBe(true);

  const listener = await receiver(scene.stack);
  const hook = listener.hook();
  await scene.owner.call('notification.allow', { network: listener.network });
  Object.assign(hook, await scene.owner.call('notification.webhook', { url: hook.url }));
  await scene.owner.call('notification.send', { text: 'Look', session });
  expect(await hook.next()).toMatchObject({ data: { url: `${passing.url}/s/${session}` } });
});
