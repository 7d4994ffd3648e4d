import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Machine, ROOT, Stack } from '../support/stack.ts';
import { outcome, rest } from '../support/wire.ts';

const PASSWORD = 'a long test password';
const saying = (text) => expect.stringContaining(text);

let stack, laptop;

beforeAll(async () => {
  stack = await Stack.onPostgres();
  laptop = new Machine();
  await Promise.all([stack.session('first', ['cat']), stack.session('second', ['cat'])]);
});
afterAll(() => Promise.all([laptop?.close(), stack?.close()]));

describe('everywhere', () => {
  test('-s, --json and --local go before or after the command, and never after --', async () => {
    for (const args of [
      ['-s', 'first', '--json', '--local', 'status'],
      ['status', '--local', '--json', '-s', 'first'],
    ]) {
      expect(JSON.parse(await stack.ok(args))).toMatchObject({ name: 'first', workspace: null });
    }
    expect(await stack.ok(['start', '-s', 'flags', '--', 'echo', '--json', '--local', '-s', 'x'])).toBe(
      'Started flags on box.\n',
    );
    await stack.shows('flags', '--json --local -s x');
  });

  test('a flag beats the environment, which beats the stored login', async () => {
    const env = { PTYLINE_SESSION: 'first' };
    expect([
      (await stack.json(['status'], { env })).name,
      (await stack.json(['status', '-s', 'second'], { env })).name,
    ]).toEqual(['first', 'second']);
    const { token } = await stack.user('observer', 'observer');
    expect(await stack.json(['whoami'], { env: { PTYLINE_TOKEN: token } })).toMatchObject({ name: 'observer' });
    expect(await stack.json(['whoami', '--local'], { env: { PTYLINE_TOKEN: token } })).toMatchObject({ kind: 'local' });
    expect(await stack.error(['ls'], { env: { PTYLINE_TOKEN: 'wrong' } })).toMatchObject({
      code: 'unauthenticated',
      exit: 1,
    });
  });

  test('an error is on stderr, or with --json is the value on stdout', async () => {
    expect(await stack.run(['status', 'nowhere'])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^ptyline: There is no session "nowhere".*\n$/),
    });
    const { code, stdout } = await stack.run(['status', 'nowhere', '--json']);
    expect([code, JSON.parse(stdout)]).toEqual([1, { error: { code: 'not_found', message: saying('nowhere') } }]);
  });

  test.each([
    [['frobnicate'], 'unknown command'],
    [['ls', '--frobnicate'], 'unknown option'],
    [['host', 'enroll'], 'not specified\nSee: ptyline host enroll --help'],
    [['user'], 'Name a command'],
    [['status'], 'Name a session'],
    [['host', 'stpo'], "unknown command 'stpo'"],
    [['up', '--port', '70000'], '0 to 65535'],
    [['token', 'create', '--ttl', 'soon'], 'not a duration'],
    [['workspace', 'add', 'ops', 'observer', '--role', 'king'], 'Allowed choices'],
    [['host', '--code', 'abc'], 'both --url and --code'],
  ])('wrong usage exits with 2: %j', async (args, cause) => {
    expect(await stack.error(args)).toEqual({ exit: 2, code: 'invalid_input', message: saying(cause) });
  });

  test('--version is the package version', async () => {
    expect(await laptop.ok(['--version'])).toBe(
      `${JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version}\n`,
    );
  });

  test.each([[[]], [['up']], [['host', 'enroll']]])('--help after %j prints the examples', async (words) => {
    const help = await laptop.ok([...words, '--help']);
    expect(help.split('\nExamples:\n')[1]).toContain(['ptyline', ...words].join(' '));
  });

  test('with no relay, a command that needs one says how to get one', async () => {
    expect(await laptop.error(['user', 'list'])).toMatchObject({
      code: 'needs_relay',
      exit: 1,
      message: saying('ptyline up'),
    });
  });
});

describe('signing in on another machine', () => {
  const stored = () => JSON.parse(readFileSync(join(laptop.home, 'login.json'), 'utf8'));

  test('with an invitation link, which user add prints alone on stdout', async () => {
    const link = await stack.ok(['user', 'add', 'oncall', '--workspace', 'ops', '--role', 'operator']);
    expect(await laptop.ok(['login', link.trim()], { input: `${PASSWORD}\n` })).toBe(
      `Signed in to ${stack.url} as oncall.\n`,
    );
    expect(statSync(join(laptop.home, 'login.json')).mode & 0o777).toBe(0o600);
  });

  test('a failed login keeps the stored one, and logout revokes it', async () => {
    const before = stored();
    expect(await laptop.error(['login', '--name', 'oncall'], { input: 'wrong\n' })).toMatchObject({
      exit: 1,
      code: 'unauthenticated',
    });
    expect(await laptop.error(['login', '--token', 'wrong'])).toMatchObject({ exit: 1, code: 'unauthenticated' });
    expect(stored()).toEqual(before);
    expect(await laptop.json(['logout'])).toEqual({ signedOut: true });
    expect(existsSync(join(laptop.home, 'login.json'))).toBe(false);
    expect(await outcome(rest(stack.url, 'auth.refresh', { refreshToken: before.refreshToken }))).toBe('token_revoked');
  });

  test('with a token, which logout only forgets', async () => {
    const { id, token, expiresAt } = await stack.json([
      'token',
      'create',
      '--user',
      'oncall',
      '--ttl',
      '1h',
      '--label',
      'laptop',
    ]);
    await laptop.ok(['login', '--url', `${stack.url}/`, '--token', token]);
    const table = (...args) => laptop.ok(args, { env: { TZ: 'Asia/Tokyo' } });
    const inTokyo = (iso) => new Date(Date.parse(iso) + 9 * 3_600_000).toISOString().slice(0, 19).replace('T', ' ');
    expect(await table('token', 'list')).toMatch(
      new RegExp(`${id} \\* +api +oncall +owner +${inTokyo(expiresAt)} +laptop`),
    );
    const [{ at }] = await laptop.json(['audit', '--limit', '1']);
    expect(await table('audit')).toContain(`\n${inTokyo(at)}  `);
    await laptop.ok(['logout']);
    expect(await outcome(rest(stack.url, 'auth.whoami', {}, { token }))).toBe('ok');
    await stack.ok(['token', 'revoke', id]);
    expect(await outcome(rest(stack.url, 'auth.whoami', {}, { token }))).toBe('token_revoked');
  });

  test('with a login link', async () => {
    expect(await laptop.json(['login', stack.loginUrl])).toMatchObject({ name: 'owner' });
  });

  test('with a name and a password, which a terminal does not show', async () => {
    const terminal = laptop.terminal(['login', '--url', stack.url]);
    await terminal.shows('Name:');
    terminal.type('oncall\r');
    await terminal.shows('Password:');
    terminal.type(`${PASSWORD}\r`);
    await terminal.shows('as oncall');
    expect([await terminal.exited, terminal.raw.includes(PASSWORD)]).toEqual([0, false]);
    expect(await laptop.ok(['whoami'])).toBe(`oncall at ${stack.url}\n`);
  });
});

describe('a second host', () => {
  const PROGRAM = ['--', 'sh', '-c', 'echo "[$(pwd)] [$MARK] [$PTYLINE_TOKEN$PTYLINE_HOME]"'];

  test('start never goes elsewhere by itself, and offers to enrol this machine', async () => {
    const { message, exit } = await laptop.error(['start', '--', 'true']);
    expect([exit, message]).toEqual([1, expect.stringMatching(/ptyline host enroll --name \S+ --here\n.*--host: box/)]);

    const terminal = laptop.terminal(['start', '-s', 'offered', '--', 'true']);
    await terminal.shows('[y/N]');
    terminal.type('y\r');
    await terminal.shows('Started offered');
    const { name } = (await laptop.json(['hosts'])).find(({ owner }) => owner === 'oncall');
    await laptop.ok(['host', 'remove', name]);
  });

  test('enrols with a code, in place of an on-demand host', async () => {
    const { code } = await laptop.json(['host', 'enroll', '--name', 'laptop']);
    const host = await laptop.service(['host', '--url', stack.url, '--code', code]);
    const hosts = await laptop.json(['hosts']);
    expect(hosts).toMatchObject([
      { name: 'box', online: true },
      { name: 'laptop', online: true },
    ]);
    expect(host.ready).toEqual({ hostId: hosts[1].id, pid: host.pid });
  });

  test('takes sessions of a workspace only once it is open to it', async () => {
    const start = ['start', '-s', 'first', '--workspace', 'ops', '--', 'cat'];
    expect(await laptop.error(start)).toMatchObject({
      code: 'forbidden',
      message: saying('ptyline workspace allow-host ops laptop'),
    });
    await laptop.ok(['workspace', 'allow-host', 'ops', 'laptop']);
    expect(await laptop.json(start)).toMatchObject({ host: 'laptop', workspace: 'ops' });
  });

  test('an ambiguous name lists the candidates, and host/name or an id picks one', async () => {
    expect(await stack.error(['status', 'first'])).toMatchObject({
      code: 'ambiguous',
      exit: 1,
      message: saying('box/first, laptop/first'),
    });
    const { id, host } = await stack.json(['status', 'laptop/first']);
    expect([host, (await stack.json(['status', '-s', id])).host]).toEqual(['laptop', 'laptop']);
  });

  test("its owner's session gets their directory and environment, and anyone else's a login's", async () => {
    const cwd = join(laptop.directory, 'project');
    mkdirSync(cwd);
    const { token } = await stack.owner.call('token.create', { user: 'oncall' });
    const options = { cwd, env: { MARK: 'from the caller', PTYLINE_TOKEN: token } };
    const start = (machine, name, more, given) =>
      machine.ok(['start', '-s', name, '--host', 'laptop', '--workspace', 'ops', '--cols', '200', ...more], given);
    await start(laptop, 'here', PROGRAM, options);
    await stack.shows('here', `[${cwd}] [from the caller] []`);
    await start(stack, 'elsewhere', PROGRAM, options);
    await stack.shows('elsewhere', `[${laptop.directory}] [] []`);

    await start(stack, 'login', [], options);
    await stack.owner.call('session.write', { session: 'login', data: 'shopt login_shell\r' });
    await stack.shows('login', /login_shell\s+on/);
  });
});

test('workspaces and users are made, listed and removed', async () => {
  await stack.ok(['workspace', 'create', 'review']);
  await stack.ok(['workspace', 'add', 'review', 'oncall', '--role', 'observer']);
  expect(await laptop.ok(['workspace', 'list'])).toMatch(/^review +observer +oncall \(observer\), owner \(admin\)$/m);
  await stack.ok(['workspace', 'remove', 'review', 'oncall']);
  expect((await laptop.json(['workspace', 'list'])).map(({ name }) => name)).toEqual(['@oncall', 'ops']);

  await stack.ok(['user', 'remove', 'oncall']);
  expect((await stack.json(['user', 'list'])).map(({ name }) => name)).toEqual(['observer', 'owner']);
  expect(await stack.json(['hosts'])).toMatchObject([{ name: 'box' }]);
  expect(await laptop.error(['ls'])).toMatchObject({
    code: 'token_revoked',
    exit: 1,
    message: saying('oncall was removed'),
  });
});
