import { afterAll, expect, test } from 'vitest';
import { agentAtWork } from '../support/agent.ts';
import { mockModels } from '../support/models.ts';
import { seriousFindings } from './axe.ts';
import { useScene } from './scene.ts';

const scene = useScene();
const models = await mockModels();
const ops = { workspace: 'ops' };
afterAll(() => models.close());

test("people edit a workspace's memory without overwriting each other, and keep what an agent proposed", async () => {
  const { owner, stack } = scene;
  const stored = () => owner.call('memory.get', ops);
  const { page } = await scene.ownerAt('/workspaces');
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const field = (name: string) => page.getByRole('textbox', { name, exact: true });
  await page.getByRole('region', { name: 'ops' }).getByRole('link', { name: 'Memory' }).click();
  await page.getByText('ptyline memory add --workspace ops').waitFor();
  await button('Write').click();
  await field('Instructions').fill('Deploy with make.');
  await owner.call('memory.instruct', { ...ops, text: 'Never restart db1.', version: 0 });
  await page.getByRole('alert').getByText('Never restart db1.').waitFor();
  await button('Replace it with mine').click();
  await expect.poll(async () => (await stored()).instructions.text).toBe('Deploy with make.');

  await field('New fact').fill('db1 is <b>production</b>');
  await field('New fact').press('ControlOrMeta+Enter');
  const facts = page.getByRole('region', { name: 'Facts' });
  await facts.getByText('db1 is <b>production</b>').waitFor();
  const { client: agent } = await agentAtWork(stack);
  await agent.call('memory.remember', { ...ops, text: 'Logs are in /srv/logs' });
  await button('Keep').waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  await button('Keep').click();
  await facts.getByText('Kept by owner').waitFor();

  await facts.getByRole('button', { name: 'Edit' }).first().click();
  await field('Fact').fill('db2 is production');
  await owner.call('memory.forget', { ...ops, fact: (await stored()).facts[0].id });
  await button('Add it again').click();
  await facts.getByRole('listitem').getByText('db2 is production').waitFor();
  await button('Forget').first().click();
  await expect.poll(async () => (await stored()).facts.map(({ text }) => text)).toEqual(['db2 is production']);
});

test('Summarise drafts statements that seek the player, and can be stopped, inspected and added to the notes', async () => {
  const { owner, stack } = scene;
  const { session, person } = await agentAtWork(stack);
  for (const command of ['echo first-step', 'ls /nowhere', 'echo last-step']) await person(command);
  const { page } = await scene.ownerAt(`/review/${session}`);
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  await button('echo last-step').waitFor();
  expect(await button('Summarise').count()).toBe(0);
  const { provider, url, model, key } = models;
  await owner.call('assistant.configure', { provider, url, model, key });

  const held = models.hold();
  await button('Summarise').click();
  const stream = await held.asked();
  stream.text('- It began. [1]\n- And th');
  const draft = page.getByRole('region', { name: 'Draft summary' });
  await draft.getByText('It began.').waitFor();
  await button('Stop').click();
  await draft.getByText('Stopped before its end.').waitFor();
  await expect.poll(() => stream.request.closed).toBe(true);

  models.answer({ error: 'no_credit' }, '- `ls` failed. [2]\n- <img src=x> [Read this](http://127.0.0.1/x). [7]');
  await button('Draft again').click();
  await button('Try again').click();
  await draft.getByText('not linked to a command').waitFor();
  expect(await draft.innerText()).toMatch(/Drafted by the model mock-1[^]*<img src=x> Read this\./);
  expect(await draft.getByRole('link').allTextContents()).toEqual([expect.stringMatching(/ls \/nowhere\s*exit 2/)]);
  await draft.getByRole('link').click();
  const [, failure] = (await owner.call('command.history', { session })).commands;
  await expect.poll(() => new URL(page.url()).searchParams.get('cursor')).toBe(String(failure.cursor));
  expect(await seriousFindings(page)).toEqual([]);

  await button('What was sent').click();
  await page.getByRole('dialog').getByText('exit 2: ls /nowhere').waitFor();
  await button('Close').click();
  await button('Add to the notes').click();
  await button('In the notes').waitFor();
  expect((await owner.call('notes.read', ops)).text).toContain(`cursor=${failure.cursor}`);
  await owner.call('recording.eraseText', { ...ops, text: 'nowhere' });
  await draft.getByText('the draft was dropped').waitFor();
});
