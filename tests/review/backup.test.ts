import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { archiveLines } from '@ptyline/system';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { sealOfArchive } from '../../services/relay/src/backup/backup.ts';
import { Keyring } from '../../services/relay/src/keyring.ts';
import { Postgres, query } from '../support/postgres.ts';
import { Machine, ROOT, seedDatabase, Stack, waitFor } from '../support/stack.ts';
import { sh } from '../support/view.ts';

let stack, server, oncall, file, keyring, head, finished;

beforeAll(async () => {
  [stack, server] = await Promise.all([Stack.start(), Postgres.start()]);
  oncall = await stack.user('oncall', 'operator');
  [file, keyring] = [join(stack.directory, 'monday.gz'), join(stack.home, 'relay/keyring.json')];
  await stack.session('done', sh('seq 20000; printf "caf\\303\\251 \\377"'));
  await waitFor('its recording to end', async () => (await recording('done'))?.state === 'ended');
  finished = await raw('done');
  await stack.session('busy', sh('i=0; until [ -e stop ]; do seq -f "$((i += 1)) %g" 300; sleep 0.1; done; echo last'));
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
  const [first, ...rest] = linesOf(file)
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const [header, pages] = edit(first, rest);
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
  const [bytes, lines] = [readFileSync(file), linesOf(file)];
  Keyring.open(join(machine.directory, 'other.json'), undefined);
  const unsealed = await resealed('unsealed', (header, pages) => [header, pages.slice(1)]);
  const forged = [
    ...linesOf(unsealed).slice(0, -1),
    JSON.stringify({ ...JSON.parse(linesOf(unsealed).at(-1)), seal: '00' }),
    '',
  ];
  for (const [path, words, env] of [
    [variant('cut', bytes.subarray(0, -9)), 'cut short'],
    [variant('edited', gzipSync(`${lines.join('\n').replace('oncall', 'nocall')}\n`)), 'checksum is wrong'],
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
  expect(await stack.error(['restore', file])).toMatchObject({ message: expect.stringContaining('has data') });

  stack.env.DATABASE_URL = await server.database();
  await stack.ok(['restore', file]);
  expect(await stack.error(['restore', file])).toMatchObject({ message: expect.stringContaining('has data') });
  await stack.startRelay();
  await stack.online();
  expect(await stack.json(['whoami'], oncall)).toMatchObject({ name: 'oncall' });
  expect((await raw('done')).equals(finished)).toBe(true);

  writeFileSync(join(stack.directory, 'stop'), '');
  await waitFor('the recording to end', async () => (await recording('busy')).state === 'ended');
  expect(String(await raw('busy'))).toBe(await stack.ok(['output', '-s', 'busy']));
  expect(await stack.json(['audit', 'verify', '--head', head])).toMatchObject({ ok: true, recordings: 2 });
});

test('it moves back to PGlite in a new home, after a restore that was killed, with every row', async () => {
  await stack.ok(['backup', file]);
  const machine = elsewhere();
  seedDatabase(machine);
  const killed = machine.spawn(['restore', file]);
  await waitFor('the restore to begin', () => existsSync(join(machine.home, 'relay/database.new')));
  await killed.kill();
  expect(existsSync(join(machine.home, 'relay/database'))).toBe(false);

  seedDatabase(machine);
  writeFileSync(
    join(machine.home, 'login.json'),
    JSON.stringify({ url: 'http://127.0.0.1:1', token: 'old', relayId: 'r_old' }),
  );
  await machine.ok(['restore', file]);
  await machine.ok(['backup', 'stopped.gz']);
  const rowsIn = (path) =>
    linesOf(path)
      .slice(1, -1)
      .map((line) => JSON.parse(line))
      .flatMap(([table, rows]) => rows.map((row) => `${table} ${JSON.stringify(row)}`));
  const [before, now] = [new Set(rowsIn(file)), rowsIn(join(machine.directory, 'stopped.gz'))];
  expect(now.filter((row) => !before.delete(row)).map((row) => /"action":"(.*?)"/.exec(row)?.[1])).toEqual([
    'backup.restore',
    'backup.create',
  ]);
  expect([...before]).toEqual([]);

  await machine.service(['relay', '--port', '0']);
  expect((await machine.run(['export', 'done', '--format', 'raw'])).bytes.equals(finished)).toBe(true);
  expect(await machine.json(['audit', 'verify', '--head', head])).toMatchObject({ ok: true, recordings: 2 });
});

test('audit verify exits with 1 and names what it found', async () => {
  const { id } = await recording('done');
  await query(stack.env.DATABASE_URL, `update chunks set data = data || 'x' where recording_id = '${id}' and seq = 0`);
  const { code, stdout } = await stack.run(['audit', 'verify', '--json', '--head', 'f'.repeat(64)]);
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
