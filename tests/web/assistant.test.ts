import type { Locator } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { Proxy } from '../support/proxy.ts';
import { seriousFindings } from './axe.ts';
import type { Tab } from './browser.ts';
import { Handset, PHONE } from './handset.ts';
import { useScene } from './scene.ts';

const models = await mockModels();
const scene = useScene();
afterAll(() => models.close());

const panel = (tab: Tab) => tab.page.getByRole('region', { name: 'Assistant' });
const thread = (tab: Tab) => tab.page.getByRole('region', { name: 'Conversation' });
const field = (tab: Tab) => tab.page.getByRole('textbox', { name: 'Question' });
const lastTurn = (tab: Tab) => thread(tab).locator('article:has(> footer)').last();
const has = (part: Locator, text: string | RegExp) => expect.poll(() => part.innerText()).toMatch(text);
const focused = (part: Locator) => part.and(part.page().locator(':focus')).waitFor();
const ended = (tab: Tab) => tab.button('Send').waitFor();
const passesAxe = async (tab: Tab) => expect(await seriousFindings(tab.page, 'main')).toEqual([]);
const shortcut = (tab: Tab) => tab.page.keyboard.press(process.platform === 'darwin' ? 'Meta+Y' : 'Control+Shift+Y');

async function ask(tab: Tab, question: string): Promise<void> {
  await field(tab).fill(question);
  await field(tab).press('Enter');
  await has(lastTurn(tab), question);
}

const ANSWER = `The directory **is missing**. <img src="/x" onerror="alert(1)"> ![chart](https://example.com/c.png)

See [the manual](https://example.com/ls), not [this](javascript:alert(1)).

| Path | State |
|---|---|
| \`/nowhere\` | missing |

\`\`\`sh
echo sly\u202e
\`\`\`

1. Check it:

   \`\`\`sh
   echo fixed-$((6 * 7))
   \`\`\`
`;

test('a person asks about a failure and a selection, takes up a command, approves a step and shares it all', async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id);
  await shortcut(tab);
  await panel(tab).getByRole('link', { name: 'Set one up' }).waitFor();
  await passesAxe(tab);
  const { provider, url, model, key } = models;
  await scene.owner.call('assistant.configure', { provider, url, model, key });
  await tab.sees('# why did that fail');
  await passesAxe(tab);
  await shortcut(tab);
  await panel(tab).waitFor({ state: 'detached' });

  await tab.run('ls /nowhere');
  await tab.button('Ask about this failure').click();
  await has(tab.page.getByRole('group', { name: 'Asking about' }), 'Exit 2: ls /nowhere');
  await focused(field(tab));
  await passesAxe(tab);
  models.answer(ANSWER);
  await tab.page.keyboard.press('Enter');
  await has(lastTurn(tab), 'Tokens: 120 in, 30 out');
  await has(panel(tab), models.title);
  await has(lastTurn(tab), '<img src="/x" onerror="alert(1)">');
  await has(lastTurn(tab), /echo sly\\u202e\s+It has hidden characters/);
  expect(await thread(tab).locator('img').count()).toBe(0);
  expect(await thread(tab).getByRole('link').allInnerTexts()).toEqual([
    'Image: chart\u00a0(example.com)',
    'the manual\u00a0(example.com)',
  ]);
  await has(tab.page.getByRole('log', { name: 'The answer' }), /The directory is missing[^]*End of the answer/);
  await passesAxe(tab);

  await tab.button('What was sent').click();
  await has(tab.dialog, 'No such file or directory');
  await passesAxe(tab);
  await tab.button('Copy the exact request').click();
  expect(await tab.clipboard()).toBe(models.requests[0]!.raw);
  await tab.confirm('Close');

  await tab.button('Insert').click();
  await tab.shows(/\$ echo fixed-\S+ \* 7\)\)\s*$/);
  await focused(tab.page.locator('.xterm-helper-textarea'));
  await tab.page.keyboard.press('Enter');
  await tab.shows('fixed-42');
  await tab.run('echo busy-$?; cat');
  await tab.shows('busy-0');
  await tab.button('Run').click();
  await has(thread(tab).getByRole('alert'), /^cat has the terminal.*Try again at an empty prompt/);
  await passesAxe(tab);
  await scene.owner.call('session.keys', { session: id, keys: ['Ctrl-D'] });
  await tab.shows(/\$\s*$/);
  await tab.button('Run').click();
  await tab.shows(/fixed-42[^]*fixed-42/);

  const word = await tab.pointAt('busy-0');
  await tab.page.mouse.dblclick(word.x, word.y);
  await tab.button('Ask about this').click();
  await focused(field(tab));
  await tab.page.getByLabel('How it works').selectOption('Work step by step');
  await tab.page.getByLabel('Model').selectOption('mock-2');
  models.answer(
    { text: 'I will look.', tools: [{ name: 'run_command', input: { command: 'echo step-$((1 + 1))' } }] },
    { tools: [{ name: 'send_keys', input: { keys: ['Enter'] } }] },
    'All is well.',
  );
  await ask(tab, 'Check this');
  await has(lastTurn(tab), 'Selection of 1 line · 6 characters');
  await thread(tab).getByRole('button', { name: 'Approve' }).click({ trial: true });
  await tab.page.mouse.move(0, 0);
  await expect.poll(() => tab.button('Approve').count()).toBe(1);
  await passesAxe(tab);
  await tab.button('Approve').click();
  await tab.shows('step-2');
  await tab.button('Give control').click({ trial: true });
  await tab.page.mouse.move(0, 0);
  expect(await tab.button('Grant').count()).toBe(0);
  await passesAxe(tab);
  await tab.button('Give control').click();
  await has(lastTurn(tab), 'All is well.');
  await ended(tab);
  await lastTurn(tab).getByText('Result').first().click();
  await has(lastTurn(tab), /exit 0[^]*step-2/);
  await passesAxe(tab);
  expect(models.requests.at(-1)!.model).toBe('mock-2');
  expect(await tab.page.getByLabel('Model').inputValue()).toBe('mock-2');

  await tab.choose('Rename…', 'Conversation menu');
  await tab.page.getByLabel('Title').fill('The <b>missing</b> path');
  await tab.confirm('Rename');
  await tab.choose('Share with the workspace…', 'Conversation menu');
  await tab.confirm('Share');
  await tab.button('Copy link').click();
  await tab.sees('Link copied');
  const link = (await tab.clipboard()).slice(scene.url.length);
  const other = await scene.memberAt(link, 'oncall', 'operator', { colorScheme: 'dark' });
  await other.sees('owner shared this. Only they can ask in it.');
  expect([await field(other).count(), await other.button('What was sent').count()]).toEqual([0, 0]);
  await passesAxe(other);
  await other.page.getByRole('link', { name: 'Open beside its terminal' }).click();
  await other.button('Run').click();
  await has(thread(other).getByRole('alert'), 'owner has control, so nothing was typed');
  await other.page.getByRole('button', { name: 'All conversations' }).click();
  await has(other.page.getByRole('list', { name: 'Shared with you' }), 'The <b>missing</b> path');
  await passesAxe(other);
  await other.page.getByRole('list', { name: 'Shared with you' }).getByRole('button').click();

  await scene.owner.call('assistant.enable', { workspace: 'ops', enabled: false });
  await tab.sees('This workspace has turned the assistant off.');
  await tab.choose('Delete…', 'Conversation menu');
  await tab.confirm('Delete');
  await other.sees('This conversation cannot be read');
  await scene.owner.call('assistant.enable', { workspace: 'ops', enabled: true });

  await other.page.context().clearCookies();
  await other.page.goto((await scene.owner.call('invite.create', { session: id })).link);
  await other.page.getByLabel('Your name').fill('Visitor');
  await other.page.keyboard.press('Enter');
  const seen = await other.pointAt('busy-0');
  await other.page.mouse.dblclick(seen.x, seen.y);
  await shortcut(other);
  await other.button('Session menu').click();
  expect(await other.page.getByText(/Assistant|Ask about/).count()).toBe(0);

  await tab.choose('Review');
  await tab.button('Output and details').first().click();
  await tab.button('Ask about this').click();
  await focused(field(tab));
  await tab.page.keyboard.press('Enter');
  await has(lastTurn(tab), models.otherwise);
  expect(models.requests.at(-1)!.raw).toContain('No such file or directory');
});

test('a draft and an answer outlast a reload, a lost link and a restart, and a phone joins in', async () => {
  const id = await scene.shell();
  const tab = await scene.controller(id);
  await tab.button('Assistant').click();
  await focused(field(tab));
  await tab.page.keyboard.insertText('Count');
  await tab.page.keyboard.press('Shift+Enter');
  const keyboard = await Handset.of(tab);
  await keyboard.compose('ゆっくり');
  await field(tab).dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  await tab.page.keyboard.insertText('ゆっくり');
  await tab.page.reload();
  await expect.poll(() => field(tab).inputValue()).toBe('Count\nゆっくり');

  const held = models.hold();
  await field(tab).press('Enter');
  const stream = await held.asked();
  const sent: string[] = [];
  const send = (count: number): void => {
    for (; count > 0; count--) stream.text(`${sent[sent.push(`word-${sent.length}`) - 1]}\n\n`);
  };
  const agrees = (each: Tab) => expect.poll(() => thread(each).locator('.markdown p').allInnerTexts()).toEqual(sent);
  const below = () => thread(tab).evaluate((box) => Math.round(box.scrollHeight - box.clientHeight - box.scrollTop));
  send(30);
  await agrees(tab);
  await expect.poll(below).toBe(0);
  await thread(tab).evaluate((box) => box.scrollTo(0, 100));
  await tab.button('Latest').waitFor();
  const first = await thread(tab).locator('.markdown p').first().elementHandle();
  send(10);
  await agrees(tab);
  expect(await thread(tab).evaluate((box) => box.scrollTop)).toBe(100);
  expect(await first.evaluate((paragraph) => paragraph.isConnected)).toBe(true);
  await passesAxe(tab);
  await Promise.all([tab.page.reload(), send(5)]);
  await agrees(tab);

  const tunnel = await Proxy.to(scene.url, scene.stack);
  const phone = await scene.ownerAt('/healthz', { ...PHONE, colorScheme: 'dark' });
  await phone.page.goto(`${tunnel.url}/s/${id}`);
  await phone.choose('Assistant');
  await agrees(phone);
  tunnel.stall();
  send(5);
  await agrees(tab);
  tunnel.cut();
  tunnel.resume();
  send(5);
  await agrees(phone);
  await phone.page.goto(`${scene.url}/s/${id}`);
  await phone.choose('Assistant');
  await agrees(phone);

  await scene.stack.relay.kill();
  await has(panel(tab), 'The relay is unreachable');
  await field(tab).fill('And now?');
  await field(tab).press('Enter');
  await has(panel(tab).getByRole('alert'), 'Your question is kept');
  await passesAxe(tab);
  await scene.stack.startRelay();
  await has(lastTurn(phone), 'Interrupted');
  await agrees(phone);
  await passesAxe(phone);
  const again = models.hold();
  await phone.button('Retry').tap();
  (await again.asked()).text('Half of it:\n\n```sh\nrm -r /tmp/');
  await has(lastTurn(tab), 'rm -r /tmp/');
  await phone.button('Stop').tap();
  await has(lastTurn(tab), 'Stopped');
  expect(await tab.button('Run').count()).toBe(0);
  models.answer({ error: 'bad_key' });
  await field(tab).press('Enter');
  await has(lastTurn(phone), /And now\?[^]*Failed.*key/);
  await passesAxe(phone);

  await scene.stack.online();
  await tab.button('Release').click();
  await phone.button('Close Assistant').tap();
  await phone.button('Take control').tap();
  await phone.button('Fit to this screen').tap();
  await expect.poll(async () => (await scene.size(id)).cols).toBeLessThan(60);
  models.answer(
    'It lists the files of this directory, with the size and the owner of each one.\n\n```sh\necho from-$((2 + 3))\n```',
  );
  await phone.page.locator('.terminal-box').tap();
  await phone.run('# what does ls -l do');
  await phone.shows(/with the\s+size\s+and\s+the\s+owner[^]*\$ echo from-/);
  await passesAxe(phone);
  await phone.page.keyboard.press('Control+C');
  await phone.choose('Assistant');
  await phone.page.getByRole('button', { name: 'All conversations' }).tap();
  await phone.page.getByRole('button', { name: '# questions in' }).tap();
  await phone.button('Run').waitFor();
  await passesAxe(phone);
  await phone.button('Run').tap();
  await panel(phone).waitFor({ state: 'detached' });
  await phone.shows('from-5');
});

test('in a room the panel follows the active pane, and a pane that it narrows stays legible', async () => {
  const wide = await scene.stack.session('wide', undefined, { cols: 160, rows: 40 });
  const slim = await scene.stack.session('slim');
  const parts = [wide, slim].map(({ id, name, hostId }) => ({ id, name, hostId }));
  await scene.owner.call('workspace.arrange', {
    workspace: 'ops',
    layout: { tabs: [{ side: 'right', share: 0.5, parts }], active: wide.id },
  });
  const other = await scene.stack.user('night-shift', 'operator');
  await other.client.call('lease.take', { session: wide.id });
  const tab = await scene.ownerAt('/w/ops');
  const pane = (name: string) => tab.page.getByRole('region', { name, exact: true });
  await tab.button('Assistant').click();
  await ask(tab, 'About the wide one');
  await pane('slim').locator('.terminal-box').click();
  await tab.sees('Ask about this terminal');
  await pane('wide').locator('.terminal-box').click();
  await has(thread(tab), 'About the wide one');

  await has(pane('wide'), '160×40 at 75%');
  const holder = pane('wide').getByRole('status', { name: 'Control' }).locator('.clip');
  expect(await holder.evaluate((name) => name.scrollWidth <= name.clientWidth)).toBe(true);
  await passesAxe(tab);
  const left = async () => (await pane('wide').locator('.xterm-screen').boundingBox())!.x;
  const before = await left();
  await tab.page.mouse.wheel(200, 0);
  await expect.poll(left).toBeLessThan(before);
});
