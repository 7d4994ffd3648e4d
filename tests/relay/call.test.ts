import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { uploadsSettled } from '../support/recording.ts';
import { Stack, waitFor } from '../support/stack.ts';

let stack;

beforeAll(async () => {
  stack = await Stack.onPostgres();
  await stack.session('echo', ['sh', '-c', 'stty -echo; echo ready; cat']);
  await stack.shows('echo', 'ready');
});
afterAll(() => stack?.close());

const linesOf = ({ stdout }) => stdout.split('\n').slice(0, -1).map(JSON.parse);

describe('call', () => {
  test('lists every method, and gives the schema of one', async () => {
    expect((await stack.json(['call'])).map(({ name }) => name).sort()).toEqual(Object.keys(METHODS).sort());
    expect(JSON.parse(await stack.ok(['call', 'run.exec', '--schema'])).input.required).toEqual(['session', 'command']);
  });

  test('reaches the relay and the local socket, and prints JSON without being asked', async () => {
    expect(JSON.parse(await stack.ok(['call', 'session.status', '{"session":"echo"}'])).workspace).toBe('ops');
    expect((await stack.json(['--local', 'call', 'session.status', '-s', 'echo'])).workspace).toBe(null);
    const command = ['sh', '-c', 'cat', '\x9b\u202e\u{e0041}'];
    const started = await stack.ok(['call', 'session.start', JSON.stringify({ host: 'box', command })]);
    expect([JSON.parse(started).command, /^[\n -~]*$/.test(started)]).toEqual([command, true]);
  });

  test('reads a file with a byte order mark and CRLF, and names UTF-8 to one in another encoding', async () => {
    const [args, saved] = [['call', 'workspace.create', '-'], '\ufeff{\r\n"name": "é"\r\n}\r\n'];
    expect((await stack.json(args, { input: saved })).name).toBe('é');
    expect((await stack.error(args, { input: Buffer.from(saved, 'utf16le') })).message).toContain('UTF-8');
  });

  test.each([
    [['session.status', '{session:echo}'], 2, 'not JSON'],
    [['session.status', '[]'], 2, 'JSON object'],
    [['session.status'], 2, 'ptyline call session.status --schema'],
    [['session.nothing'], 1, 'List them with: ptyline call'],
    [['host.describe'], 1, 'ptyline --local call host.describe'],
    [['session.list', '--idempotency-key', ''], 2, 'is empty'],
  ])('%j says what to do', async (args, exit, advice) => {
    expect(await stack.error(['call', ...args])).toMatchObject({ exit, message: expect.stringContaining(advice) });
  });
});

describe('a command that is repeated with its --idempotency-key', () => {
  const twice = async (args) => {
    const run = () => stack.run(['--json', '--idempotency-key', args.join(), ...args]);
    return [await run(), await run()].map(({ stdout }) => JSON.parse(stdout));
  };

  test.each([[[]], [['--local']]])('starts one session and types once: %j', async (way) => {
    const [first, second] = await twice([...way, 'start', '--', 'cat']);
    expect(second.id).toBe(first.id);
    await twice([...way, 'write', '-s', first.id, 'once']);
    await stack.ok([...way, 'write', '-s', first.id, '.']);
    expect((await stack.shows(first.id, '.'))[0]).toBe('once.');
  });

  test('adds one user, and keeps no copy of their link', async () => {
    expect(await twice(['user', 'add', 'single'])).toMatchObject([
      { name: 'single' },
      { error: { code: 'conflict', message: expect.stringContaining('done already') } },
    ]);
  });
});

describe('events', () => {
  test('prints the latest and exits', async () => {
    await uploadsSettled(stack);
    await stack.owner.call('workspace.create', { name: 'latest' });
    const events = linesOf(await stack.run(['events', '--json', '--limit', '30']));
    expect(events.at(-1)).toMatchObject({ event: 'workspace.create', actor: { name: 'owner' } });
    expect(await stack.ok(['events', '--limit', '1'])).toMatch(/^\S+Z {2}owner {2}workspace.create .*latest.*\n$/);
  });

  test('--follow prints each once, those from while the relay was down too', async () => {
    const follower = stack.spawn(['events', '--follow', '--json', '--limit', '1', '-s', 'echo']);
    const local = await stack.localClient();
    const renames = () => linesOf(follower).filter(({ event }) => event === 'session.rename');
    await waitFor('the latest event', () => linesOf(follower).length > 0);
    const { id: session } = await local.call('session.rename', { session: 'echo', name: 'echo0' });
    await waitFor('a live event', () => renames().length === 1);
    await stack.relay.kill();
    for (let count = 1; count <= 30; count++) await local.call('session.rename', { session, name: `echo${count}` });
    await stack.startRelay();
    await waitFor('the missed events', () => renames().length >= 31);
    expect(renames().map((event) => event.session)).toEqual(Array.from({ length: 31 }, (_, count) => `echo${count}`));
  });
});
