import { expect, test } from 'vitest';
import { Proxy } from '../support/proxy.ts';
import { useScene } from './scene.ts';

const scene = useScene();

async function agentNamed(name: string, policy = 'ask') {
  const { token } = await scene.owner.call('agent.create', { name, workspace: 'ops', policy });
  return scene.stack.client(token);
}

const cardOf = (tab, command: string) =>
  tab.page.getByRole('article', { name: 'Approval' }).filter({ hasText: command });
const press = (card, name: string) => card.getByRole('button', { name, exact: true }).click();

/** Waits until a run has the status, and gives it. */
async function reaches(agent, { runId }, status: string) {
  await expect.poll(async () => (await agent.call('run.status', { run: runId })).status).toBe(status);
  return agent.call('run.status', { run: runId });
}

async function atPrompt(): Promise<string> {
  const session = await scene.shell();
  await expect.poll(async () => (await scene.owner.call('session.status', { session })).shell?.atPrompt).toBe(true);
  return session;
}

test('an agent is created, given another policy and a new token, and revoked', async () => {
  const tab = await scene.ownerAt('/agents');
  const { page } = tab;
  const token = () => tab.dialog.locator('code').first().innerText();
  await tab.sees('ptyline agent setup claude');
  await tab.button('New agent').click();
  await page.getByLabel('Name').fill('helper');
  await page.getByLabel('Workspace').selectOption({ label: 'ops' });
  await tab.button('Create').click();
  const first = await token();
  await tab.confirm('Done');
  expect((await (await scene.stack.client(first)).ready()).actor).toMatchObject({ name: 'helper', kind: 'agent' });

  await page.getByLabel('Policy in ops').selectOption('observe');
  await expect
    .poll(() => scene.owner.call('agent.list', {}))
    .toMatchObject([{ policies: [{ workspace: 'ops', policy: 'observe' }] }]);

  await tab.button('New token').click();
  await tab.button('Replace the token').click();
  const second = await token();
  await tab.confirm('Done');
  await expect(scene.stack.client(first)).rejects.toThrow();
  await scene.stack.client(second);

  await tab.button('Revoke').click();
  await tab.confirm('Revoke');
  await tab.sees('No agents yet');
});

test('a command is approved on the terminal, taken over mid-run and handed back', async () => {
  const session = await atPrompt();
  const agent = await agentNamed('inline');
  const tab = await scene.controller(session);
  const size = await scene.size(session);
  const run = await agent.call('run.start', { session, command: 'read word; echo got-$word; read more' });
  const card = cardOf(tab, 'read word');
  await card.waitFor();
  expect(await tab.page.title()).toMatch(/^\(1\) /);

  // The keyboard is still the terminal's, and its Enter answers nothing.
  await tab.run('sh -c "echo busy-\\$((1 + 1)); read done"');
  await tab.shows('busy-2');
  await press(card, 'Approve');
  await card.getByRole('alert').getByText('sh -c').waitFor();
  await tab.run('');
  await expect.poll(async () => (await scene.owner.call('session.status', { session })).shell.atPrompt).toBe(true);
  await press(card, 'Approve');
  await tab.hasStatus('Control', /inline has control\s+lent by you for one command/);
  await tab.sees('Typing takes it back');
  await tab.page.getByRole('group', { name: 'Running' }).getByText('read word').waitFor();

  await tab.run('mine');
  await tab.shows('got-mine');
  expect(await agent.call('run.status', { run: run.runId })).toMatchObject({ status: 'running', takenOverBy: 'owner' });
  await tab.button('Hand back').click();
  await tab.hasStatus('Control', 'inline has control');
  await tab.button('Take over').click();
  await tab.hasStatus('Control', 'You have control');
  await tab.run('');
  await reaches(agent, run, 'done');
  expect(await scene.size(session)).toEqual(size);
});

test('the inbox denies with a reason, remembers and withdraws, and grants control', async () => {
  const session = await atPrompt();
  const agent = await agentNamed('inbox');
  const tab = await scene.ownerAt('/approvals');
  await tab.sees('Nothing is waiting');

  const denied = await agent.call('run.start', { session, command: 'echo unwanted' });
  await tab.page.getByRole('link', { name: 'Approvals 1' }).waitFor();
  await tab.page.getByLabel('Reason for denying').fill('not today');
  await tab.page.keyboard.press('Enter');
  expect((await reaches(agent, denied, 'denied')).reason).toContain('not today');

  const first = await agent.call('run.start', { session, command: 'echo wanted' });
  await cardOf(tab, 'echo wanted').getByLabel('Always allow').check();
  await press(cardOf(tab, 'echo wanted'), 'Approve');
  await reaches(agent, first, 'done');
  expect(await agent.call('run.exec', { session, command: 'echo wanted' })).toMatchObject({ exitCode: 0 });
  await tab.button('Withdraw').click();
  await tab.button('Withdraw').waitFor({ state: 'detached' });
  const again = await agent.call('run.start', { session, command: 'echo wanted' });
  expect(again.status).toBe('awaiting_approval');
  await agent.call('run.cancel', { run: again.runId });

  await expect(agent.call('session.write', { session, data: 'x' })).rejects.toThrow();
  await tab.button('Grant for a time').click();
  await tab.page.getByRole('menuitem', { name: 'For 5 minutes' }).click();
  await tab.sees('Nothing is waiting');
  expect((await scene.owner.call('session.status', { session })).controller).toMatchObject({
    name: 'inbox',
    scope: 'keys',
    until: expect.any(String),
  });
  expect(await scene.output(session)).not.toContain('unwanted');

  await tab.goTo('Audit log');
  await tab.sees('Lend control to an agent');
});

test('a hostile command shows whole and as text, and a card that moves under the pointer takes no click', async () => {
  const session = await atPrompt();
  const agent = await agentNamed('hostile');
  const command = `echo '<img src=x onerror=alert(1)>\u202e\u200b\\u200b'${' '.repeat(3000)}${'\n'.repeat(60)}echo tail`;
  const hostile = await agent.call('run.start', { session, command, env: { NOTE: 'private\tvalue' } });
  const watcher = await scene.member('onlooker', 'observer', session, { viewport: { width: 360, height: 700 } });
  const card = cardOf(watcher, 'echo tail');
  expect(await card.locator('code').first().textContent()).toBe(
    `echo '<img src=x onerror=alert(1)>\\u202e\\u200b\\u200b'${' '.repeat(3000)}${'↵\n'.repeat(60)}echo tail`,
  );
  expect(await card.locator('mark').allTextContents()).toEqual(['\\u202e\\u200b', ...'↵'.repeat(60)]);
  expect(await card.textContent()).not.toContain('private');
  expect(await card.locator('img, button').count()).toBe(0);
  const cut = (box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight;
  expect(await card.locator('.command').evaluate(cut)).toBe(false);
  const tab = await scene.ownerAt('/approvals');
  await cardOf(tab, 'private\\x09value').waitFor();
  await agent.call('run.cancel', { run: hostile.runId });
  await tab.sees('Nothing is waiting');

  const upper = await agent.call('run.start', { session, command: 'echo upper' });
  const lower = await agent.call('run.start', { session, command: 'echo lower' });
  await cardOf(tab, 'echo lower').waitFor();
  await cardOf(tab, 'echo upper').getByRole('button', { name: 'Approve' }).click({ trial: true });
  // The click comes from the page, in the moment of the change, so that a slow machine cannot make it a late one.
  const clicked = tab.page.evaluate(async () => {
    const [gone, next] = document.querySelectorAll('article .primary');
    const { x, y } = gone.getBoundingClientRect();
    document.body.dataset.aimed = '';
    while (gone.isConnected) await new Promise(requestAnimationFrame);
    const under = document.elementFromPoint(x + 9, y + 9);
    return {
      hit: under === next,
      taken: under.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, detail: 1 })),
    };
  });
  await tab.page.locator('[data-aimed]').waitFor({ state: 'attached' });
  await agent.call('run.cancel', { run: upper.runId });
  expect(await clicked).toEqual({ hit: true, taken: false });
  await press(cardOf(tab, 'echo lower'), 'Deny');
  await reaches(agent, lower, 'denied');
});

test("opening an agent's session only watches; it is taken over, and lent again", async () => {
  const agent = await agentNamed('worker', 'auto');
  const { id: session } = await agent.call('session.start', { host: 'box', command: ['cat'] });
  const tab = await scene.ownerAt(`/s/${session}`);
  await tab.hasStatus('Control', 'Nobody has control');
  await agent.call('session.write', { session, data: 'first\r' });
  await tab.hasStatus('Control', 'worker has control');
  await tab.run('unasked');
  expect(await scene.size(session)).toEqual({ cols: 80, rows: 24 });

  await tab.page.getByRole('log').getByRole('button', { name: 'Take over' }).click();
  await tab.hasStatus('Control', 'You have control');
  await expect(agent.call('session.write', { session, data: 'x' })).rejects.toMatchObject({ code: 'taken_over' });
  await tab.choose('Hand over control…');
  await tab.dialog.getByRole('combobox').first().selectOption({ label: "worker (owner's agent)" });
  await tab.confirm('Lend');
  await tab.hasStatus('Control', /worker has control\s+lent by you/);
  await agent.call('session.write', { session, data: 'second\r' });
  await tab.shows('second');
  expect(await scene.output(session)).not.toContain('unasked');
});

test('where WebSockets are blocked, approvals arrive and are answered, and a terminal opens once they pass', async () => {
  const session = await atPrompt();
  const agent = await agentNamed('proxied');
  const proxy = Object.assign(await Proxy.to(scene.url, scene.stack), { upgrades: 'refused' });
  const tab = await scene.ownerAt('/healthz');
  await tab.page.goto(`${proxy.url}/approvals`);
  await tab.sees('Nothing is waiting');
  const run = await agent.call('run.start', { session, command: 'echo by-$((40 + 2))' });
  await press(cardOf(tab, 'echo by-'), 'Approve');
  await reaches(agent, run, 'done');

  await tab.page.goto(`${proxy.url}/s/${session}`);
  await tab.sees('Attaching needs WebSockets');
  proxy.upgrades = null;
  await tab.shows('by-42');
});
