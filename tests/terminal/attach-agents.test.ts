import { afterAll, beforeAll, expect, test } from 'vitest';
import { Stack } from '../support/stack.ts';
import { statusWhen } from '../support/view.ts';

const MENU = '\x1c';

let stack, agent;
beforeAll(async () => {
  stack = await Stack.onPostgres();
  agent = await stack.client((await stack.owner.call('agent.create', { name: 'claude', workspace: 'ops' })).token);
});
afterAll(() => stack?.close());

const statusOf = ({ runId }) => expect.poll(async () => (await agent.call('run.status', { run: runId })).status);

async function shell(session) {
  await stack.session(session);
  return statusWhen(stack.owner, session, (status) => status.shell?.atPrompt);
}

test('the menu shows a whole command and approves it; the terminal is lent, taken back and handed back', async () => {
  const session = 'lent';
  await shell(session);
  const command = `read word # ${'x'.repeat(70)}\u200b\necho got-$word; read more`;
  const run = await agent.call('run.start', { session, command, cwd: '/usr' });
  const terminal = stack.terminal(['attach', session]);
  await terminal.shows('claude asks to run a command. Ctrl-\\ to answer.');
  terminal.type(MENU);
  await terminal.shows('here: owner');
  expect(terminal.bells).toBe(1);
  expect(terminal.text).toContain(
    [
      ' claude asks to run a command: y accept  n decline  a always allow',
      ` $   read word # ${'x'.repeat(62)}`,
      '     xxxxxxxx\\u200b',
      ' >   echo got-$word; read more',
      ' on  box',
      ' in  /usr',
      ' It has hidden characters, shown as escapes.',
    ].join('\n'),
  );

  terminal.type('y');
  await terminal.shows('The terminal is lent to claude for one command. Typing takes it back.');
  await statusWhen(stack.owner, session, ({ running }) => running);
  terminal.type('mine\r');
  await terminal.shows('You took over from claude. Ctrl-\\ then b hands back.');
  await stack.shows(session, 'got-mine');
  terminal.type(`${MENU}b`);
  await terminal.shows('The terminal is lent');
  terminal.type(MENU);
  await terminal.shows('t take over');
  terminal.type('t');
  await terminal.shows('You took over');
  terminal.type('\r');
  await statusOf(run).toBe('done');
});

test('a command that does not fit cannot be approved until it does, and an agent is declined and granted', async () => {
  const session = 'long';
  await shell(session);
  const terminal = stack.terminal(['attach', session]);
  await statusWhen(stack.owner, session, ({ controller }) => controller);
  const command = `${'true\n'.repeat(30)}echo tail`;
  const run = await agent.call('run.start', { session, command });
  await terminal.shows('claude asks to run');
  terminal.type(MENU);
  await terminal.shows('Read and answer it with: ptyline approvals');
  terminal.type('y');
  await terminal.shows('Not approved');
  terminal.type(MENU);
  await terminal.shows('n decline');
  terminal.resize(80, 50);
  await terminal.shows(/y accept[^]*> {3}echo tail/);
  terminal.type('n');
  await statusOf(run).toBe('denied');

  for (const [key, controller] of [
    ['n', 'owner'],
    ['y', 'claude'],
  ]) {
    const { bells } = terminal;
    await agent.call('lease.request', { session });
    await terminal.shows(() => terminal.bells > bells);
    await terminal.shows('claude (agent) asks for control.');
    terminal.type(MENU + key);
    const status = await statusWhen(stack.owner, session, ({ requests }) => requests.length === 0);
    expect(status.controller.name).toBe(controller);
  }
  await terminal.shows('The terminal is lent to claude. Typing takes it back.');
});
