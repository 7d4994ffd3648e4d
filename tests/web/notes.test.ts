import { expect, test } from 'vitest';
import { Proxy } from '../support/proxy.ts';
import { seriousFindings } from './axe.ts';
import type { Tab } from './browser.ts';
import { PASSWORD, useScene } from './scene.ts';

const scene = useScene();

const stored = async (): Promise<string> => (await scene.owner.call('notes.read', { workspace: 'ops' })).text;
const editor = (tab: Tab) => tab.page.getByRole('textbox', { name: 'Notes' });
const shown = (tab: Tab): Promise<string> =>
  editor(tab).evaluate((content) =>
    [...content.querySelectorAll('.cm-line')].map((line) => line.textContent).join('\n'),
  );

async function type(tab: Tab, where: 'Home' | 'End', text: string): Promise<void> {
  await editor(tab).press(`ControlOrMeta+${where}`);
  for (const word of text.split(/(?=[ \n])|(?<=\n)/))
    await (word === '\n' ? tab.page.keyboard.press('Enter') : tab.page.keyboard.insertText(word));
}

test('three people, one offline for a while, end with the same text through a relay restart', async () => {
  const phone = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };
  // Chromium's offline mode alone does not always stop a WebSocket.
  const tunnel = await Proxy.to(scene.url, scene.stack);
  const all = await Promise.all([
    scene.ownerAt('/notes/ops'),
    scene.memberAt('/notes/ops', 'oncall', 'operator', { colorScheme: 'dark' }),
    scene.memberAt('/healthz', 'away', 'operator', phone),
  ]);
  const [owner, oncall, away] = all;
  await away.page.goto(`${tunnel.url}/notes/ops`);
  const agree = async (): Promise<string> => {
    for (const tab of all) await tab.hasStatus('Saving', /^Saved/);
    const text = await stored();
    for (const tab of all) await expect.poll(() => shown(tab)).toBe(text);
    return text;
  };

  for (const tab of all) await editor(tab).waitFor();
  await type(owner, 'End', '# Outage\n');
  await agree();
  await Promise.all([type(oncall, 'End', 'db1 is **full**. '), type(away, 'End', 'Paged at nine. ')]);
  expect(await agree()).toMatch(/^# Outage\n.{32}$/);
  await owner.page.locator('.caret[data-name="oncall"]').waitFor({ state: 'attached' });
  expect(await owner.page.getByRole('list', { name: 'Also here' }).innerText()).toMatch(/oncall.*away|away.*oncall/s);
  expect([await seriousFindings(owner.page, 'main'), await seriousFindings(oncall.page, 'main')]).toEqual([[], []]);

  tunnel.stall();
  tunnel.cut();
  await scene.stack.relay.kill();
  await Promise.all([
    type(owner, 'End', '\nNo relay.'),
    type(oncall, 'Home', 'SEV1\n'),
    type(away, 'End', '\nIn a tunnel.'),
  ]);
  for (const tab of all) await tab.hasStatus('Saving', 'Offline. Your edits are kept in this browser.');
  await scene.stack.startRelay();
  await expect.poll(stored).toMatch(/^SEV1\n[^]*No relay\.$/);
  await type(away, 'End', ' Still.');

  // The tab is closed offline, and someone else signs in on that browser before its owner does again.
  const context = away.page.context();
  const cookies = await context.cookies();
  await away.page.goto('about:blank');
  await context.clearCookies();
  tunnel.cut();
  tunnel.resume();
  await away.page.goto(`${tunnel.url}/notes/ops`);
  await away.page.getByLabel('Name').fill('oncall');
  await away.page.getByLabel('Password').fill(PASSWORD);
  await away.page.keyboard.press('Enter');
  expect(await agree()).not.toContain('tunnel');
  const drafts = (): Promise<string[]> =>
    away.page.evaluate(() =>
      Object.entries(localStorage).flatMap(([key, value]) => (key.includes('.notes.') ? atob(value) : [])),
    );
  expect(await drafts()).toEqual([expect.not.stringContaining('tunnel')]);
  await context.addCookies(cookies);
  await away.page.reload();
  await expect.poll(stored).toContain('\nIn a tunnel. Still.');
  expect(await agree()).toMatch(/^SEV1\n# Outage\n[^]*\nNo relay\./);
  expect(await drafts()).toEqual([]);

  await editor(oncall).press('ControlOrMeta+z');
  await expect.poll(stored).toMatch(/^# Outage\n[^]*tunnel/);
  await oncall.page.keyboard.press('Tab');
  expect(await oncall.page.evaluate(() => document.activeElement?.ariaLabel)).toBe('Undo');

  // A role is lost while an edit is still unsaved.
  const before = await agree();
  const blocked = await Proxy.to(scene.url, scene.stack);
  await oncall.page.goto(`${blocked.url}/notes/ops`);
  await agree();
  blocked.stall();
  await type(oncall, 'Home', 'Too late. ');
  await scene.owner.call('workspace.add', { workspace: 'ops', user: 'oncall', role: 'observer' });
  blocked.cut();
  blocked.resume();
  await oncall.sees('You are an observer now');
  await type(oncall, 'Home', 'x');
  await oncall.page.keyboard.press('ControlOrMeta+z');
  expect([await shown(oncall), await stored()]).toEqual([`Too late. ${before}`, before]);
  await oncall.button('Discard…').click();
  await oncall.confirm('Discard');
  await oncall.hasStatus('Saving', 'Read-only');
  expect(await shown(oncall)).toBe(before);
});

test('a selection and a command are quoted beside the terminal, and their links lead to the recording', async () => {
  await scene.stack.online();
  const id = await scene.shell();
  const tab = await scene.controller(id);
  await tab.button('Notes').click();
  await expect.poll(() => editor(tab).evaluate((content) => content === document.activeElement)).toBe(true);
  await tab.page.locator('.xterm').click();
  await tab.run('echo "replica_$((6 * 7))_lagging"');
  const { x, y } = await tab.pointAt('replica_42_lagging');
  await tab.page.mouse.dblclick(x, y);
  await tab.choose('Quote selection in notes');
  await expect.poll(() => shown(tab)).toMatch(/```text\nreplica_42_lagging\n```\n$/);
  await tab.choose('Quote last command in notes');
  await expect.poll(() => shown(tab)).toMatch(/exit 0:\n\n```text\n\$ echo .*\nreplica_42_lagging\n```\n$/);

  await tab.page
    .getByRole('link', { name: /^Open http/ })
    .last()
    .click();
  await tab.page.waitForURL(new RegExp(`/review/${id}\\?t=\\d+&cursor=\\d+`));
  await tab.button('Output and details').click();
  await tab.button('Quote in notes').click();
  await tab.button('Open').click();
  await expect.poll(async () => (await shown(tab)).match(/\$ echo/g)).toHaveLength(2);

  await editor(tab).focus();
  await tab.paste('one\r\n[no](javascript:alert(1)) [users](/users)');
  await expect.poll(stored).toMatch(/\none\n\[no\].*\(\/users\)$/);
  expect(await tab.page.locator('a[href^="javascript"]').count()).toBe(0);
  await tab.page.keyboard.press('ControlOrMeta+Enter');
  await tab.page.waitForURL('**/users');
});
