import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { BIN, Machine, Stack, waitFor } from '../support/stack.ts';

let stack, oncall;

beforeAll(async () => {
  stack = await Stack.start();
  oncall = await stack.user('oncall', 'operator');
});
afterAll(() => stack?.close());

const inOps = (name, command) => oncall.client.call('session.start', { name, command, host: 'box', workspace: 'ops' });
const ended = (session) =>
  waitFor(`${session} to end`, async () => !(await stack.owner.call('session.status', { session })).alive);

test("a restart never gives a session the restarter's environment", async () => {
  await inOps('theirs', ['sh', '-c', 'echo "[$SECRET]"; cat']);
  for (const newHost of [false, true]) {
    if (newHost) {
      await stack.host.kill();
      await stack.startHost();
      await stack.online();
    }
    await stack.ok(['restart', 'theirs'], { env: { SECRET: 'leaked' } });
    expect((await stack.shows('theirs', ']'))[0]).toBe('[]');
  }
});

test.each(['start', 'rename'])(
  "taking an ended session's name by %s deletes it only for an operator of its workspace",
  async (way) => {
    const take = async (name) =>
      way === 'start'
        ? inOps(name, ['cat'])
        : oncall.client.call('session.rename', { session: (await inOps(undefined, ['cat'])).id, name });
    const [hidden, shared] = [
      await stack.session(`hidden-${way}`, ['echo', 'precious'], { workspace: 'private' }),
      await stack.session(`shared-${way}`, ['true']),
    ];
    for (const { id, name } of [hidden, shared]) {
      await ended(id);
      await take(name);
    }
    const left = (await stack.owner.call('session.list', {})).filter(({ id }) => id === hidden.id || id === shared.id);
    expect(left.map(({ name }) => name)).toEqual([`hidden-${way}-2`]);
    expect(await stack.ok(['output', `BOX/hidden-${way}-2`])).toBe('precious\r\n');
  },
);

test('new attaches to a live name from a machine that is no host, and says who ended it', async () => {
  const laptop = new Machine();
  onTestFinished(() => laptop.close());
  await stack.session('incident', ['sh', '-c', 'echo running; cat']);
  const terminal = laptop.terminal(['new', 'incident'], oncall);
  await terminal.shows('running');
  await stack.ok(['restart', 'incident']);
  await terminal.shows('[incident was restarted by owner');
});

test('new refuses to attach where the session is not in the workspace that was named', async () => {
  await stack.session('mine', ['cat'], { workspace: 'private' });
  expect(await stack.error(['new', 'mine', '--workspace', 'ops'])).toMatchObject({
    exit: 1,
    message: expect.stringContaining('ptyline move -s mine ops'),
  });
});

test("a session gets its starter's umask", async () => {
  await stack.program([
    'sh',
    '-c',
    'umask 027; exec "$@"',
    'sh',
    process.execPath,
    BIN,
    'start',
    '-s',
    'masked',
    '--',
    'sh',
    '-c',
    'umask',
  ]).exited;
  expect((await stack.shows('masked', /\d/))[0]).toBe('0027');
});

test('after its host is removed and enrolled again, a machine says where its sessions are', async () => {
  await stack.session('old', ['cat']);
  await stack.ok(['host', 'remove', 'box']);
  expect((await stack.error(['start'])).message).toContain('ptyline host enroll');
  await stack.ok(['host', 'enroll', '--name', 'box', '--here']);
  expect((await stack.run(['ls'])).stderr).toContain('old is local to this machine');
  for (const args of [
    ['view', 'old'],
    ['start', '-s', 'old'],
  ])
    expect((await stack.error(args)).message).toContain('ptyline move -s old WORKSPACE');
  expect(await stack.json(['move', '-s', 'old', 'private'])).toMatchObject({ alive: true, workspace: '@owner' });
});
