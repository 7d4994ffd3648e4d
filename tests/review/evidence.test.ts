import { randomBytes } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Recorder } from '@ptyline/recording/making';
import { Masks } from '@ptyline/recording/masking';
import { sql, TransactionRollbackError } from 'drizzle-orm';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { AuditLog } from '../../services/relay/src/audit/log.ts';
import { evidenceHandlers } from '../../services/relay/src/evidence/handlers.ts';
import { Keyring } from '../../services/relay/src/keyring.ts';
import { storeCommands } from '../../services/relay/src/recordings/commands.ts';
import { completeRecording, discardRecording, startRecording } from '../../services/relay/src/recordings/lifecycle.ts';
import { lockRecording, putChunks, updateRecording } from '../../services/relay/src/recordings/writing.ts';
import { storedTables } from '../../services/relay/src/store/catalogue.ts';
import { openPglite } from '../../services/relay/src/store/pglite.ts';
import { openPostgres } from '../../services/relay/src/store/postgres.ts';
import { audit as auditRows, hosts, sessions, users, workspaces } from '../../services/relay/src/store/schema.ts';
import { change, migrate, rowsOf } from '../../services/relay/src/store/store.ts';
import { ROOT, SHORT_LIVED } from '../support/machine.ts';
import { Postgres } from '../support/postgres.ts';

// For PGlite's worker.
for (const flag of SHORT_LIVED) setFlagsFromString(flag);

const actor = { id: 'u_1', name: 'oncall', kind: 'user' };
const failed = (error) => expect.unreachable(String(error));
const scopeOf = (id) => ({ session: { id, name: `${id}-name` } });

/** Five chunks: one that a recorder made, at five places. */
async function chunksSaying(text) {
  const recorder = await Recorder.after([], new Masks([]));
  const at = { cursor: 0, offset: 0, time: 1000 };
  await recorder.add({ ...at, type: 'resize', cols: 80, rows: 24 });
  await recorder.add({ ...at, cursor: 1, type: 'output', data: Buffer.from(`${text}\r\n`) });
  const [made] = await recorder.end();
  return Array.from({ length: 5 }, (_, seq) => ({ ...made, seq, cursor: seq * 100, endCursor: seq * 100 + 100 }));
}

describe.each(['PGlite', 'Postgres'])('on %s', (kind) => {
  let directory, server, driver, db, keyring, audit, made, erased;
  const verify = (on = db, heads = []) =>
    evidenceHandlers({ db: on, audit, keyring })['audit.verify']({ heads }, { call: {} });
  const run = (on, statement) => on.execute(sql.raw(statement));

  async function record(tx, id, { ended = true } = {}) {
    await tx.insert(sessions).values({ id, name: `${id}-name`, hostId: 'h_1', workspaceId: 'w_1', ownerId: 'u_1' });
    const row = await putChunks(tx, keyring, await startRecording(tx, { audit, keyring }, scopeOf(id), 0), made);
    if (ended) await completeRecording(tx, { audit, keyring }, scopeOf(id), row);
  }

  async function erase(tx, id) {
    const row = await putChunks(tx, keyring, await lockRecording(tx, id), [erased[2]]);
    const { generation } = await updateRecording(tx, keyring, row, { generation: row.generation + 1 });
    await audit.append(tx, [{ actor, action: 'recording.erase', details: { generation }, ...scopeOf(id) }]);
  }

  async function expire(tx, id) {
    await discardRecording(tx, { keyring }, id);
    await audit.append(tx, [{ actor, action: 'recording.expire', ...scopeOf(id) }]);
  }

  /** Verifies after some statements or steps, which are then undone. */
  async function after(steps, heads) {
    let result;
    await change(db, async (tx) => {
      await run(tx, 'create temporary table old_chunks as select * from chunks');
      await run(tx, 'create temporary table old_recordings as select * from recordings');
      // The index refers to chunks, and would hold them in place.
      await run(tx, 'delete from passages');
      for (const step of steps) await (typeof step === 'string' ? run(tx, step) : step(tx));
      result = await verify(tx, heads);
      tx.rollback();
    }).catch((error) => error instanceof TransactionRollbackError || Promise.reject(error));
    return result;
  }

  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), 'ptyline-evidence-'));
    if (kind === 'Postgres') {
      server = await Postgres.start();
      driver = await openPostgres(await server.database(), failed);
    } else {
      cpSync(inject('emptyDatabase'), join(directory, 'database'), { recursive: true });
      driver = await openPglite(join(directory, 'database'), pathToFileURL(join(ROOT, 'dist/relay/pglite.js')), failed);
    }
    ({ db } = driver);
    await migrate(db, join(ROOT, 'migrations'));
    keyring = Keyring.open(join(directory, 'keyring.json'), undefined);
    audit = new AuditLog(db, keyring);
    [made, erased] = [await chunksSaying('a secret'), await chunksSaying('a ******')];
    // Audit rows 1 and 2 are of a, 3 and 4 of b, 5 of live, and 6 and 7 of a command.
    await change(db, async (tx) => {
      await tx.insert(users).values({ id: 'u_1', name: 'oncall', admin: true });
      await tx.insert(workspaces).values({ id: 'w_1', name: 'ops' });
      await tx.insert(hosts).values({ id: 'h_1', name: 'box', ownerId: 'u_1' });
      for (const id of ['a', 'b', 'live']) await record(tx, id, { ended: id !== 'live' });
      const begun = { command: 'make', cwd: '/srv', cursor: 7, offset: 5, startedAt: new Date().toISOString() };
      const told = await audit.append(tx, [
        { actor, action: 'command.start', outcome: 'ok', details: begun, ...scopeOf('live') },
        { actor, action: 'command.end', outcome: 'ok', details: { ...begun, exitCode: 2 }, ...scopeOf('live') },
      ]);
      await storeCommands(tx, told);
    });
  });

  afterAll(async () => {
    await driver?.close();
    await server?.close();
    rmSync(directory, { recursive: true, force: true });
  });

  const third = "recording_id = 'a' and seq = 2";
  const chunk = (seq, recording = 'a') => ({ kind: 'chunk', recording, chunk: seq });
  const whole = (recording, words, more) => ({
    kind: 'recording',
    recording,
    message: expect.stringContaining(words),
    ...more,
  });
  const putBack = [
    "delete from recordings where id = 'a'",
    "insert into recordings select * from old_recordings where id = 'a'",
    "insert into chunks select * from old_chunks where recording_id = 'a'",
  ];

  test('verify passes what the relay wrote, erased and expired', async () => {
    expect(await verify()).toMatchObject({ ok: true, rows: 7, recordings: 3, chunks: 15, findings: [] });
    expect(await after([(tx) => erase(tx, 'a'), (tx) => expire(tx, 'b')])).toMatchObject({ ok: true, recordings: 2 });
  });

  test('verify finds a change to any column of a chunk that a reader gets', async () => {
    const numbers = ['cursor', '"offset"', 'time', 'end_cursor', 'end_offset', 'end_time', 'cols', 'rows'];
    const others = ["data = data || 'x'", 'keyframe = null', "gaps = '[]'", 'open = not open'];
    for (const assignment of [...numbers.map((name) => `${name} = ${name} + 1`), ...others]) {
      const { ok, findings } = await after([`update chunks set ${assignment} where ${third}`]);
      expect({ ok, findings }, assignment).toMatchObject({ ok: false, findings: [chunk(2)] });
    }
  });

  test.each([
    [
      'a chunk removed',
      [`delete from chunks where ${third}`],
      [whole('a', 'a-name (a), chunk 2 is missing', { chunk: 2 })],
    ],
    [
      'a live recording cut short',
      ["delete from chunks where recording_id = 'live' and seq > 2"],
      [whole('live', 'chunks 3 to 4 are missing')],
    ],
    [
      'a recording cut short, and its row to match',
      ["delete from chunks where recording_id = 'a' and seq = 4", "update recordings set chunks = 4 where id = 'a'"],
      [whole('a', 'its length')],
    ],
    [
      'two chunks swapped',
      [
        [2, 9],
        [3, 2],
        [9, 3],
      ].map(([from, to]) => `update chunks set seq = ${to} where recording_id = 'a' and seq = ${from}`),
      [chunk(2), chunk(3)],
    ],
    [
      'a chunk moved between recordings',
      [
        `delete from chunks where ${third}`,
        "update chunks set recording_id = 'a' where recording_id = 'b' and seq = 2",
      ],
      [chunk(2), whole('a', 'replaced'), whole('b', 'chunk 2 is missing')],
    ],
    [
      'a chunk put back from before an erasure',
      [
        (tx) => erase(tx, 'a'),
        `delete from chunks where ${third}`,
        `insert into chunks select * from old_chunks where ${third}`,
      ],
      [whole('a', 'put back')],
    ],
    [
      'a recording put back from before an erasure',
      [(tx) => erase(tx, 'a'), ...putBack],
      [whole('a', 'recording.erase', { row: 8 })],
    ],
    ['a recording put back after it expired', [(tx) => expire(tx, 'a'), ...putBack], [whole('a', 'recording.expire')]],
    [
      'a recording put back from before its end',
      [
        async (tx) => completeRecording(tx, { audit, keyring }, scopeOf('live'), await lockRecording(tx, 'live')),
        ...putBack.map((statement) => statement.replace("'a'", "'live'")),
      ],
      [whole('live', 'recording.end')],
    ],
    [
      'a recording removed whole',
      ["delete from recordings where id = 'b'"],
      [whole('b', 'b-name (b) is missing', { row: 3 })],
    ],
    ['an end moved', ["update recordings set end_offset = 1 where id = 'b'"], [whole('b', 'its length')]],
    ['an exit code changed', ["update recordings set exit_code = 0 where id = 'b'"], [whole('b', 'exit status')]],
    [
      'several audit rows, each by name',
      [
        "update audit set actor_name = 'other' where id = 1",
        'delete from audit where id = 3',
        "update audit set details = '{' where id = 7",
      ],
      [1, 3, 7].map((row) => ({ kind: 'row', row })),
    ],
    ...[
      "command = 'ls'",
      'exit_code = 0',
      "actor_name = 'other'",
      "actor_kind = 'agent'",
      'cursor = 8',
      'ended_at = now()',
      'end_row = null',
    ].map((assignment) => [
      `a listed command with ${assignment}`,
      [`update commands set ${assignment}`],
      [{ kind: 'command', recording: 'live', row: 6 }],
    ]),
    [
      'the exit code of an erased command changed',
      [
        async (tx) => {
          for (const row of await tx.select().from(auditRows))
            await audit.rewrite(tx, row, row.details.replace('make', '****'));
          expect((await verify(tx)).findings).toEqual([]);
        },
        'update commands set exit_code = 0',
      ],
      [{ kind: 'command', row: 6 }],
    ],
    ['a command taken off the list', ['delete from commands'], [{ kind: 'command', row: 6 }]],
  ])('verify finds %s', async (_title, steps, findings) => {
    expect(await after(steps)).toMatchObject({ ok: false, findings });
  });

  test('a head finds a cut tail, and passes a log that has grown', async () => {
    const { head } = await evidenceHandlers({ db })['audit.head']();
    const grow = (tx) => audit.append(tx, Array(3).fill({ actor, action: 'lease.take' }));
    const cut = ['delete from commands', 'delete from audit where id > 5', grow];
    expect(await after([grow], [head])).toMatchObject({ ok: true, rows: 10 });
    expect(await after(cut)).toMatchObject({ ok: true });
    expect(await after(cut, [head])).toMatchObject({ ok: false, findings: [{ kind: 'head' }] });
  });

  test('verify raises no alarm while recordings are made, erased and expired', async () => {
    let writing = true;
    const writer = (async () => {
      for (let round = 0; round < 6; round++) {
        await change(db, (tx) => record(tx, `made-${round}`));
        await change(db, (tx) => erase(tx, 'live'));
        if (round % 2 === 0) await change(db, (tx) => expire(tx, `made-${round}`));
      }
    })().finally(() => (writing = false));
    while (writing) expect((await verify()).findings).toEqual([]);
    await writer;
  });

  test('a snapshot is of one moment, while every table is written between its pages', async () => {
    await run(db, 'create table bulk (id int primary key, note text, data bytea)');
    await run(db, `insert into bulk select id, repeat('x', 900), null from generate_series(1, 900) as id`);
    await db.execute(sql`update bulk set data = ${randomBytes(100_000)} where id % 100 = 0`);
    const before = {};
    for (const { name } of await storedTables(db)) {
      const rows = await rowsOf(db, sql`select to_json(t)::text as row from ${sql.identifier(name)} t`);
      if (rows.length > 0) before[name] = rows.map(({ row }) => JSON.stringify(JSON.parse(row))).sort();
    }
    const read = {};
    let step = 0;
    await driver.snapshot(async (pages) => {
      for await (const { table, rows } of pages) {
        expect(rows.length).toBeLessThan(1_000_000);
        read[table] = [...(read[table] ?? []), ...JSON.parse(rows).map((row) => JSON.stringify(row))].sort();
        if (++step > 8) continue;
        await run(db, `update bulk set note = 'changed', id = -id where id % 7 = ${step}`);
        await run(db, `delete from bulk where id % 50 = ${step * 10 - 10}`);
        await run(db, 'vacuum bulk');
        await run(db, `insert into bulk select ${step}000 + id, 'new' from generate_series(1, 50) as id`);
        await change(db, (tx) => record(tx, `during-${step}`));
        await change(db, (tx) => (step === 1 ? expire(tx, 'b') : erase(tx, 'a')));
      }
    });
    expect(Object.keys(read)).toEqual(expect.arrayContaining(['audit', 'bulk', 'chunks', 'recordings', 'sessions']));
    expect(read).toEqual(before);
    expect(await rowsOf(db, sql`select tgname from pg_trigger where not tgisinternal`)).toEqual([]);
  });

  if (kind === 'PGlite')
    test('upkeep checkpoints, vacuums and analyses by itself', async () => {
      const [{ from }] = await rowsOf(db, sql`select pg_current_wal_insert_lsn()::text as from`);
      await run(db, 'create table worn (id int, note text storage external)');
      await run(db, "insert into worn select id, repeat('x', 100000) from generate_series(1, 400) as id");
      await run(db, 'delete from worn where id > 40');
      const state = sql`select redo_lsn > ${from}::text::pg_lsn as saved, pg_total_relation_size('worn') < 8e6 as shrunk,
        (select reltuples from pg_class where relname = 'worn') as rows from pg_control_checkpoint()`;
      await expect.poll(() => rowsOf(db, state), { interval: 250 }).toEqual([{ saved: true, shrunk: true, rows: 40 }]);
    });
});
