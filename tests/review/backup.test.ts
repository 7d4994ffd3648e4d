import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { archiveLines } from '@ptyline/system';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { sealOfArchive } from '../../services/relay/src/backup/backup.ts';
import { Keyring } from '../../services/relay/src/keyring.ts';
import { SHORT_LIVED } from '../support/machine.ts';
import { Postgres, query } from '../support/postgres.ts';
import { receiver } from '../support/receivers.ts';
import { readRecording } from '../support/recording.ts';
import { Machine, ROOT, seedDatabase, Stack, waitFor } from '../support/stack.ts';
import { appCode, turnOnTotp } from '../support/totp.ts';
import { sh } from '../support/view.ts';
import { codeOf, outcome, rest } from '../support/wire.ts';

const FIXTURES = join(ROOT, 'tests/review/fixtures');
const BRIEFLY = { nodeFlags: SHORT_LIVED };

let stack, server, oncall, file, keyring, head, finished, device, browser, app;

beforeAll(async () => {
  [stack, server] = await Promise.all([Stack.start(), Postgres.start()]);
  oncall = await stack.user('oncall', 'operator');
  browser = await rest(stack.url, 'auth.redeem', { code: codeOf(stack.loginUrl) });
  app = await turnOnTotp((method, input) => rest(stack.url, method, input, browser));
  [file, keyring] = [join(stack.directory, 'monday.gz'), join(stack.home, 'relay/keyring.json')];
  await stack.owner.call('notes.append', { workspace: 'ops', text: 'Rolled back' });
  const listener = await receiver(stack);
  device = listener.device((await stack.owner.call('notification.key', {})).key);
  await stack.owner.call('notification.allow', { network: listener.network });
  await oncall.client.call('notification.subscribe', { ...device.subscription, kinds: ['message'] });
  await stack.session('done', sh('seq 20000; printf "caf\\303\\251 \\377"'));
  await waitFor('its recording to end', async () => (await recording('done'))?.state === 'ended');
  finished = await raw('done');
  const cast = '{"version":2,"width":80,"height":24}\n[1,"o","gone"]\n';
  await stack.owner.call('recording.import', { name: 'deleted', cast });
  await stack.owner.call('recording.delete', { recording: 'deleted' });
  await stack.session('busy', sh('i=0; until [ -e stop ]; do seq -f "$((i += 1)) %g" 300; sleep 0.3; done; echo last'));
  await waitFor('it to be recorded', () => recording('busy'));
});
afterAll(() => Promise.all([stack?.close(), server?.close()]));

const recording = (name) => stack.owner.call('recording.describe', { recording: name }).catch(() => null);
const raw = async (name) => (await stack.run(['export', name, '--format', 'raw'])).bytes;
const linesOf = (path) =>
  String(gunzipSync(readFileSync(path)))
    .trimEnd()
    .split('\n');
const tablesIn = (url) => query(url, "select tablename from pg_tables where schemaname = 'public'");

function elsewhere(env) {
  const machine = new Machine({ PTYLINE_KEYRING: keyring, ...env });
  onTestFinished(() => machine.close());
  return machine;
}

/** A copy of the backup with another header and other pages, sealed as its relay would. */
async function resealed(name, edit) {
  const [first, ...between] = linesOf(file)
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const [header, pages] = edit(first, between);
  const lines = archiveLines(
    header,
    pages.map(([table, rows]) => ({ table, rows: JSON.stringify(rows) })),
    (sha256) => sealOfArchive(Keyring.open(keyring, header.keyringId), sha256),
  );
  const parts = [];
  for await (const line of lines) parts.push(line);
  writeFileSync(join(stack.directory, name), gzipSync(Buffer.concat(parts)));
  return join(stack.directory, name);
}

test('a relay admin backs up a running relay to a private file, and that is audited', async () => {
  expect(await stack.error(['backup', file], oncall)).toMatchObject({ code: 'forbidden' });
  const refused = await fetch(`${stack.url}/api/v1/backup/file`, {
    headers: { authorization: `Bearer ${oncall.token}` },
  });
  expect([refused.status, existsSync(file)]).toEqual([403, false]);
  expect(await stack.error(['backup', keyring])).toMatchObject({ message: expect.stringContaining('is not a backup') });

  writeFileSync(join(stack.directory, 'heads'), await stack.ok(['audit', 'head']));
  head = join(stack.directory, 'heads');
  const { code, stderr } = await stack.run(['backup', file]);
  expect([code, stderr, statSync(file).mode & 0o777]).toEqual([
    0,
    expect.stringContaining('keyring is not in it'),
    0o600,
  ]);
  expect(linesOf(file).join()).not.toContain(JSON.parse(readFileSync(keyring, 'utf8')).chain);
  expect(await stack.owner.call('audit.list', { action: 'backup', outcome: 'ok' })).toMatchObject([
    { actor: { name: 'owner' } },
  ]);
});

test('a restore that is refused or fails changes nothing', async () => {
  const machine = elsewhere({ DATABASE_URL: await server.database() });
  const variant = (name, bytes) => (writeFileSync(join(machine.directory, name), bytes), name);
  const bytes = readFileSync(file);
  Keyring.open(join(machine.directory, 'other.json'), undefined);
  const unsealed = await resealed('unsealed', (header, pages) => [header, pages.slice(1)]);
  const forged = [
    ...linesOf(unsealed).slice(0, -1),
    JSON.stringify({ ...JSON.parse(linesOf(unsealed).at(-1)), seal: '00' }),
    '',
  ];
  for (const [path, words, env] of [
    [variant('cut', bytes.subarray(0, -9)), 'cut short'],
    [variant('forged', gzipSync(forged.join('\n'))), 'was altered'],
    [file, /keyring .*none.json is missing.*PTYLINE_KEYRING/, { PTYLINE_KEYRING: 'none.json' }],
    [file, /keyring .*other.json is not/, { PTYLINE_KEYRING: 'other.json' }],
    [
      await resealed('newer', (header, pages) => [{ ...header, migrations: ['9999_later.sql'] }, pages]),
      'newer ptyline',
    ],
    // This one fails only once every row is in.
    [
      await resealed('orphans', (header, pages) => [header, pages.filter(([table]) => table !== 'users')]),
      'foreign key',
    ],
  ])
    expect(await machine.error(['restore', path], { env })).toMatchObject({
      exit: 1,
      message: expect.stringMatching(words),
    });
  expect([await tablesIn(machine.env.DATABASE_URL), existsSync(join(machine.directory, 'none.json'))]).toEqual([
    [],
    false,
  ]);
  expect(await stack.error(['restore', file])).toMatchObject({ message: expect.stringContaining('Stop it first') });
});

test('it moves to Postgres, where a host that had uploaded more goes on', async () => {
  const { endCursor } = await recording('busy');
  await waitFor('more to be uploaded', async () => (await recording('busy')).endCursor > endCursor);
  await stack.relay.kill();
  expect(await stack.error(['restore', file], BRIEFLY)).toMatchObject({ message: expect.stringContaining('has data') });

  stack.env.DATABASE_URL = await server.database();
  await stack.ok(['restore', file]);
  expect(await stack.error(['restore', file])).toMatchObject({ message: expect.stringContaining('has data') });
  await stack.startRelay();
  await stack.online();
  expect(await elsewhere({ DATABASE_URL: stack.env.DATABASE_URL }).error(['restore', file])).toMatchObject({
    code: 'conflict',
    message: 'The database in DATABASE_URL is in use. Stop every relay that uses it first.',
  });
  expect(await stack.json(['whoami'], oncall)).toMatchObject({ name: 'oncall' });
  expect((await stack.owner.call('notes.read', { workspace: 'ops' })).text).toContain('Rolled back');
  await stack.owner.call('notification.send', { workspace: 'ops', text: 'Restored' });
  expect((await device.next()).body).toBe('Restored');
  expect((await raw('done')).equals(finished)).toBe(true);
  const signIn = (totp) => outcome(rest(stack.url, 'auth.redeem', { code: codeOf(stack.relay.ready.loginUrl), totp }));
  expect([await signIn(), await signIn(appCode(app.secret, 1))]).toEqual(['totp_required', 'ok']);
  expect(await outcome(rest(stack.url, 'totp.renew', { totp: app.recoveryCodes[0] }, browser))).toBe('ok');

  writeFileSync(join(stack.directory, 'stop'), '');
  await waitFor('the recording to end', async () => (await recording('busy')).state === 'ended');
  expect(String(await raw('busy'))).toBe(await stack.ok(['output', '-s', 'busy']));
  expect(await stack.json(['audit', 'verify', '--head', head])).toMatchObject({ ok: true, recordings: 2 });
});

test('it moves back to PGlite in a new home, after a restore that was killed, with every row', async () => {
  await stack.ok(['backup', file]);
  const machine = elsewhere();
  seedDatabase(machine);
  const killed = machine.spawn(['restore', file], BRIEFLY);
  await waitFor('the restore to begin', () => existsSync(join(machine.home, 'relay/database.new')));
  await killed.kill();
  expect(existsSync(join(machine.home, 'relay/database'))).toBe(false);

  seedDatabase(machine);
  writeFileSync(
    join(machine.home, 'login.json'),
    JSON.stringify({ url: 'http://127.0.0.1:1', token: 'old', relayId: 'r_old' }),
  );
  await machine.ok(['restore', file], BRIEFLY);
  await machine.service(['relay', '--port', '0']);
  await machine.ok(['backup', 'again.gz']);
  const rowsIn = (path) =>
    linesOf(path)
      .slice(1, -1)
      .map((line) => JSON.parse(line))
      .flatMap(([table, rows]) => rows.map((row) => `${table} ${JSON.stringify(row)}`));
  const now = new Set(rowsIn(join(machine.directory, 'again.gz')));
  expect(rowsIn(file).filter((row) => !now.has(row))).toEqual([]);
  expect((await machine.run(['export', 'done', '--format', 'raw'])).bytes.equals(finished)).toBe(true);
  expect(await machine.json(['audit', 'verify', '--head', head])).toMatchObject({ ok: true, recordings: 2 });
});

test('a backup of an earlier schema is brought up to date, and a stopped relay is backed up', async () => {
  const machine = elsewhere({ DATABASE_URL: await server.database() });
  const earlier = await resealed('earlier', (header, pages) => [
    { ...header, migrations: header.migrations.slice(0, 1) },
    [...pages.filter(([table]) => ['users', 'identity'].includes(table)), ['strangers', [{ id: 1 }]]],
  ]);
  expect(await machine.json(['restore', earlier])).toMatchObject({ skipped: ['strangers'] });
  const names = async (url, table) =>
    (await query(url, `select name from ${table} order by 1`)).map(({ name }) => name);
  for (const table of ['migrations', 'users'])
    expect(await names(machine.env.DATABASE_URL, table)).toEqual(await names(stack.env.DATABASE_URL, table));

  // No relay is running on it.
  await machine.ok(['backup', 'stopped.gz']);
  expect(linesOf(join(machine.directory, 'stopped.gz')).join()).toMatch(/backup\.restore.*backup\.create.*oncall/);
});

test.each(readdirSync(FIXTURES))('the backup that was made at %s restores, verifies and reads', async (name) => {
  const inFixture = (part) => join(FIXTURES, name, part);
  const {
    sha256,
    commands,
    notes = '',
    pushKey = expect.any(String),
    head: exported,
  } = JSON.parse(readFileSync(inFixture('expected.json'), 'utf8'));
  const machine = elsewhere({ DATABASE_URL: await server.database(), PTYLINE_KEYRING: inFixture('keyring.json') });
  await machine.ok(['restore', inFixture('backup.gz')]);
  const { ready } = await machine.service(['relay', '--port', '0']);
  const { token } = await machine.json(['token', 'create']);
  const client = await stack.client(token, ready.url);
  onTestFinished(() => client.close());

  expect(await client.call('audit.verify', { heads: [exported] })).toMatchObject({ ok: true, recordings: 1 });
  const { bytes, causes, keyframes } = await readRecording(client, 'deploy');
  expect([createHash('sha256').update(bytes).digest('hex'), causes]).toEqual([sha256, ['paused']]);
  expect(keyframes.join()).toContain('a line of the build log');
  expect(await machine.json(['commands', 'deploy'])).toMatchObject(commands);
  expect(await machine.json(['search', 'No such file'])).toMatchObject([{ session: 'deploy' }]);
  expect(await client.call('recording.settings', { workspace: 'ops' })).toMatchObject({ patterns: ['acme_[0-9]+'] });
  expect(await client.call('notes.read', { workspace: 'ops' })).toMatchObject({ text: notes });
  expect(await client.call('notification.key', {})).toMatchObject({ key: pushKey });
});

test('audit verify exits with 1 and names what it found', async () => {
  const { id } = await recording('done');
  await query(stack.env.DATABASE_URL, `update chunks set data = data || 'x' where recording_id = '${id}' and seq = 0`);
  const { code, stdout, stderr } = await stack.run(['audit', 'verify', '--json', '--head', 'f'.repeat(64)]);
  expect(JSON.parse(stderr).error.code).toBe('conflict');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      ok: false,
      error: { code: 'conflict' },
      findings: [{ kind: 'head' }, { kind: 'chunk', recording: id, chunk: 0 }],
    },
  ]);
  expect(await stack.run(['audit', 'verify'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`done (${id}), chunk 0`),
  });
});
