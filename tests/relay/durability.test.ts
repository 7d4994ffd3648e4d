import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '@ptyline/system';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Postgres, query } from '../support/postgres.ts';
import { Machine, Stack, waitFor } from '../support/stack.ts';
import { outcome, Wire } from '../support/wire.ts';

let server;

beforeAll(async () => (server = await Postgres.start()));
afterAll(() => server?.close());

function machine(env) {
  const made = new Machine(env);
  onTestFinished(() => made.close());
  return made;
}

describe.each(['PGlite', 'Postgres'])('a whole stack on %s', (kind) => {
  let stack;

  beforeAll(
    async () => (stack = await Stack.start(kind === 'Postgres' ? { DATABASE_URL: await server.database() } : {})),
  );
  afterAll(() => stack?.close());

  test('shares a shell, revokes access and audits it', async () => {
    const { id } = await stack.session('shared');
    const wire = await Wire.as(stack, (await stack.user('oncall', 'operator')).token);
    const view = await wire.attach(id, { take: 'free' });
    await wire.type(view, 'echo $((6 * 7))\r');
    await stack.shows(id, /^42$/m);
    await stack.owner.call('workspace.remove', { workspace: 'ops', user: 'oncall' });
    expect((await wire.ended(view)).code).toBe('forbidden');
    const rows = await stack.json([
      'audit',
      '-s',
      'box/shared',
      '--actor',
      'oncall',
      '--action',
      'session',
      '--since',
      '1h',
    ]);
    expect(rows.map(({ action }) => action).sort()).toEqual(['session.attach', 'session.detach', 'session.input']);
    expect(existsSync(join(stack.home, 'relay/database'))).toBe(kind === 'PGlite');
  });

  test('a crowd that signs in at once has each of its views audited once', async () => {
    const [{ id: session }, { token }] = [await stack.session('crowded'), await stack.owner.call('token.create', {})];
    const wires = await Promise.all(Array.from({ length: 100 }, () => Wire.open(stack)));
    await Promise.all(wires.map((wire) => wire.hello(token)));
    await Promise.all(wires.slice(0, 30).map((wire) => wire.attach(session)));
    for (const wire of wires) wire.peer.close();
    const count = async (action) => (await stack.owner.call('audit.list', { session, action, limit: 100 })).length;
    await expect.poll(() => count('session.detach')).toBe(30);
    expect(await count('session.attach')).toBe(30);
    await stack.owner.call('session.stop', { session });
  });

  test('keeps every change that it confirmed before a kill -9', async () => {
    const confirmed = [];
    const writers = [0, 1, 2]
      .map(async (writer) => {
        for (let number = 0; ; number++)
          confirmed.push((await stack.owner.call('workspace.create', { name: `w${writer}-${number}` })).name);
      })
      .map(outcome);
    await waitFor('some changes', () => confirmed.length >= 20);
    await stack.relay.kill();
    await Promise.all(writers);
    await stack.startRelay();
    await stack.online();

    const stored = (await stack.owner.call('workspace.list', {}))
      .filter((each) => !each.private)
      .map(({ name }) => name);
    expect(stored).toEqual(expect.arrayContaining(confirmed));
    expect(
      (await stack.owner.call('audit.list', { action: 'workspace.create', limit: 1000 }))
        .map(({ workspace }) => workspace)
        .sort(),
    ).toEqual(stored.sort());
    expect(await stack.json(['audit', 'verify'])).toMatchObject({ ok: true });
    expect(await stack.owner.call('session.list', {})).toMatchObject([
      { name: 'shared', workspace: 'ops', alive: true },
    ]);
  });

  if (kind === 'Postgres') {
    const second = () =>
      machine({ DATABASE_URL: stack.env.DATABASE_URL, PTYLINE_KEYRING: join(stack.home, 'relay/keyring.json') }).error([
        'relay',
        '--port',
        '0',
      ]);
    const health = async () => (await fetch(`${stack.url}/healthz`)).status;

    test('refuses a second relay, also after Postgres has been away', async () => {
      expect(await second()).toMatchObject({
        code: 'conflict',
        exit: 1,
        message: expect.stringContaining('Another relay is already using the database'),
      });
      await server.stop();
      await expect.poll(health).toBe(503);
      await expect(stack.owner.call('user.list', {})).rejects.toThrow(/database/);
      await server.resume();
      await expect.poll(health).toBe(200);
      await expect
        .poll(() => query(stack.env.DATABASE_URL, "select 1 from pg_locks where locktype = 'advisory' and granted"))
        .toHaveLength(1);
      expect(await second()).toMatchObject({ code: 'conflict' });
      expect(await outcome(stack.owner.call('workspace.create', { name: 'afterwards' }))).toBe('ok');
    });

    test('says which row of the audit log was changed', async () => {
      await query(stack.env.DATABASE_URL, "update audit set actor_name = 'reviewer' where id = 4");
      expect(await stack.error(['audit', 'verify'])).toMatchObject({
        exit: 1,
        message: expect.stringContaining('Audit row 4 was changed'),
      });
    });
  }
});

test('a missing, damaged or foreign keyring, or a newer database, stops the relay and changes nothing', async () => {
  const home = machine({ DATABASE_URL: await server.database() });
  const keyring = (home.env.PTYLINE_KEYRING = join(home.directory, 'keys/keyring.json'));
  const start = () => home.error(['relay', '--port', '0']);
  const saying = (text) => ({ exit: 1, message: expect.stringContaining(text) });
  await (await home.service(['relay', '--port', '0'])).kill('SIGTERM');
  expect(statSync(keyring).mode & 0o777).toBe(0o600);
  const right = JSON.parse(readFileSync(keyring, 'utf8'));

  renameSync(keyring, `${keyring}.kept`);
  expect(await start()).toMatchObject(saying(`${keyring} is missing`));
  expect(existsSync(keyring)).toBe(false);
  writeFileSync(keyring, JSON.stringify({ ...right, id: 'k_other' }));
  expect(await start()).toMatchObject(saying("is not this database's"));
  for (const damaged of ['{', JSON.stringify({ ...right, signing: 'cut short' })]) {
    writeFileSync(keyring, damaged);
    expect(await start()).toMatchObject(saying(`${keyring} is damaged. Restore it`));
  }
  renameSync(`${keyring}.kept`, keyring);
  await query(home.env.DATABASE_URL, "insert into migrations values ('9999_later.sql')");
  expect(await start()).toMatchObject(saying('from a newer ptyline'));

  await query(home.env.DATABASE_URL, "delete from migrations where name = '9999_later.sql'");
  await home.service(['relay', '--port', '0']);
  expect(await home.json(['audit', 'verify'])).toMatchObject({ ok: true });
});

test('a database that cannot be reached is named, without its password', async () => {
  const where = `127.0.0.1:${await freePort()}/relay`;
  const { code, stderr } = await machine({ DATABASE_URL: `postgres://ptyline:database-password@${where}` }).run([
    'relay',
    '--port',
    '0',
  ]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Cannot use the database ${where}`)]);
  expect(stderr).not.toContain('database-password');
});
