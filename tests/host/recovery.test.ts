import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isRunning, Stack, waitFor } from '../support/stack.ts';
import { outputOf, sh, statusWhen, TestView } from '../support/view.ts';

let stack, operator;
beforeAll(async () => {
  stack = await Stack.onPostgres();
  operator = await stack.user('operator', 'operator');
});
afterAll(() => stack?.close());

const audit = (session, action) => stack.owner.call('audit.list', { session, action });
const holderOf = ({ pid }) => Number(spawnSync('ps', ['-o', 'ppid=', '-p', String(pid)]).stdout);
const numbered = (text) => text.match(/^line \d+/gm) ?? [];

test('kill -9 of the relay and then the host costs no shell, no line and no lease', async () => {
  const { pid } = await stack.session('count');
  const terminal = stack.terminal(['attach', 'count'], operator);
  const follower = stack.spawn(['output', '-s', 'count', '--follow']);
  await terminal.shows(/^\$$/m);
  terminal.type('i=0; until [ -e stop ]; do echo "line $((++i))"; sleep 0.05; done; echo "total $i in $$"\r');
  const flows = async () => {
    await stack.online();
    const seen = [numbered(terminal.history.join('\n')).length, numbered(follower.stdout).length];
    await waitFor(
      'more lines',
      () =>
        numbered(terminal.history.join('\n')).length > seen[0] + 10 && numbered(follower.stdout).length > seen[1] + 10,
    );
  };
  await flows();
  const { controller, epoch } = await stack.owner.call('session.status', { session: 'count' });

  await stack.relay.kill();
  await terminal.shows('Reconnecting');
  await stack.startRelay();
  await flows();
  await stack.host.kill();
  await terminal.shows('The host is offline');
  await stack.startHost();
  await flows();

  await stack.program(['touch', 'stop']).exited;
  await terminal.shows(new RegExp(`^total \\d+ in ${pid}\\n\\$`, 'm'));
  expect(await stack.owner.call('session.status', { session: 'count' })).toMatchObject({ pid, controller, epoch });
  terminal.type('exit\r');
  expect([await terminal.exited, await follower.done]).toEqual([0, 0]);
  const all = Array.from(
    { length: Number(/^total (\d+)/m.exec(follower.stdout)[1]) },
    (_, index) => `line ${index + 1}`,
  );
  expect(numbered(terminal.history.join('\n'))).toEqual(all);
  expect(terminal.history.join('\n')).not.toContain('Reconnecting');
  expect(numbered(follower.stdout)).toEqual(all);
  expect(await stack.ok(['output', '-s', 'count'])).toBe(follower.stdout);
});

test('what happened while the relay was down reaches the audit log once', async () => {
  await stack.session('meanwhile', ['cat']);
  await stack.relay.kill();
  await stack.ok(['--local', 'write', '-s', 'meanwhile', 'hello']);
  await stack.ok(['--local', 'resize', '-s', 'meanwhile', '90', '30']);
  await stack.host.kill();
  await stack.startRelay();
  const actions = async () =>
    (await audit('meanwhile'))
      .map(({ action, actor }) => `${action} ${actor.kind}`)
      .filter((row) => !row.startsWith('lease.lapse'));
  for (let round = 0; round < 2; round++) {
    await stack.host.kill();
    await stack.startHost();
    await stack.online();
    await expect
      .poll(actions)
      .toEqual(['session.start user', 'lease.take local', 'session.input local', 'session.resize local']);
  }
});

test('a burst of typing that the host dies in is typed once, and has its author', async () => {
  const session = await stack.session('burst', sh('stty raw -echo; printf ready; cat'));
  await stack.shows('burst', 'ready');
  const typist = await TestView.open(operator.client, 'burst', { take: 'free' });
  typist.type('one,');
  await typist.shows('one,');
  // The holder gets the next keys, and the host never hears that it did.
  process.kill(holderOf(session), 'SIGSTOP');
  typist.type('two,');
  await operator.client.call('session.view', { session: 'burst' });
  await stack.host.kill();
  process.kill(holderOf(session), 'SIGCONT');
  await typist.reaches('interrupted');
  await stack.startHost();
  await typist.reaches('live');
  await typist.shows('two,');
  typist.type('three');
  await typist.shows('three');
  expect([String(await outputOf(stack.owner, 'burst')), typist.refusals]).toEqual(['readyone,two,three', []]);
  const typed = async () =>
    (await audit('burst', 'session.input')).reduce(
      (sums, { actor, details }) => ({ ...sums, [actor.name]: (sums[actor.name] ?? 0) + details.bytes }),
      {},
    );
  await expect.poll(typed).toEqual({ operator: 13 });
});

test('a session whose holder is killed is lost, and its log can still be read', async () => {
  const session = await stack.session('orphan', sh('echo last words; cat'));
  const terminal = stack.terminal(['attach', 'orphan']);
  await terminal.shows('last words');
  process.kill(holderOf(session), 'SIGKILL');
  await terminal.shows('[orphan lost, exit status unknown]');
  await waitFor('the program to be hung up on', () => !isRunning(session.pid));
  await stack.host.kill();
  await stack.startHost();
  expect(await statusWhen(stack.owner, 'orphan', ({ online }) => online)).toMatchObject({
    state: 'lost',
    alive: false,
    exitCode: null,
    signal: null,
  });
  expect(await stack.ok(['output', '-s', 'orphan'])).toBe('last words\r\n');
  expect(await audit('orphan', 'session.lost')).toHaveLength(1);
});

test('a program that ends while there is no host keeps its screen and exit code', async () => {
  const session = await stack.session('unseen', sh('until [ -e go ]; do sleep 0.05; done; echo bye; exit 3'));
  const holder = holderOf(session);
  await stack.host.kill();
  await stack.program(['touch', 'go']).exited;
  await waitFor('the holder to end', () => !isRunning(holder));
  await stack.startHost();
  await stack.online();
  expect(await stack.ok(['view', '-s', 'unseen'])).toMatch(/^\[80x24 cursor=\(1,0\) exited with code 3\]\nbye\n/);
});

test('a frozen holder does not keep the next host from its other sessions', async () => {
  const [frozen] = [
    await stack.session('frozen', sh('echo thawed; cat')),
    await stack.session('other', sh('echo fine; cat')),
  ];
  await stack.host.kill();
  process.kill(holderOf(frozen), 'SIGSTOP');
  try {
    await stack.startHost();
    await stack.online();
    await stack.shows('other', 'fine');
  } finally {
    process.kill(holderOf(frozen), 'SIGCONT');
  }
  expect(await statusWhen(stack.owner, 'frozen', ({ online }) => online)).toMatchObject({
    alive: true,
    workspace: 'ops',
  });
  await stack.shows('frozen', 'thawed');
});
