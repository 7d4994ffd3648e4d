import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { asc, eq, sql } from 'drizzle-orm';
import { afterAll, beforeAll, beforeEach, describe, expect, inject, test } from 'vitest';
import { AuditLog } from '../../services/relay/src/audit/log.ts';
import { verifyChain } from '../../services/relay/src/evidence/chain.ts';
import { Keyring } from '../../services/relay/src/keyring.ts';
import { openPglite } from '../../services/relay/src/store/pglite.ts';
import { openPostgres } from '../../services/relay/src/store/postgres.ts';
import * as schema from '../../services/relay/src/store/schema.ts';
import { change, migrate, rowsOf } from '../../services/relay/src/store/store.ts';
import { ROOT } from '../support/machine.ts';
import { Postgres } from '../support/postgres.ts';

const { audit, users } = schema;
const MIGRATIONS = join(ROOT, 'migrations');
const actor = { id: 'u_1', name: 'oncall', kind: 'user' };
const failed = (error) => expect.unreachable(String(error));

describe.each(['PGlite', 'Postgres'])('the store on %s', (kind) => {
  let directory, server, driver, db, log;

  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), 'ptyline-store-'));
    if (kind === 'Postgres') {
      server = await Postgres.start();
      driver = await openPostgres(await server.database(), failed);
    } else {
      cpSync(inject('emptyDatabase'), join(directory, 'database'), { recursive: true });
      driver = await openPglite(join(directory, 'database'), pathToFileURL(join(ROOT, 'dist/relay/pglite.js')), failed);
    }
    ({ db } = driver);
    await migrate(db, MIGRATIONS);
    log = new AuditLog(db, Keyring.open(join(directory, 'keyring.json'), undefined));
  });

  afterAll(async () => {
    await driver?.close();
    await server?.close();
    rmSync(directory, { recursive: true, force: true });
  });

  beforeEach(() => db.delete(audit));

  const rows = () => db.select().from(audit).orderBy(asc(audit.id));
  const append = (count) =>
    change(db, (tx) =>
      log.append(
        tx,
        Array.from({ length: count }, (_, number) => ({ actor, action: 'lease.take', details: { number } })),
      ),
    );

  test('has every table and column of the schema after migrating, and migrating again changes nothing', async () => {
    await append(1);
    await Promise.all([migrate(db, MIGRATIONS), migrate(db, MIGRATIONS)]);
    for (const table of Object.values(schema))
      expect(await db.select().from(table)).toHaveLength(table === audit ? 1 : 0);
  });

  test('answers queries rightly after others failed, and after more kinds of them than it keeps prepared', async () => {
    const sum = async (from, a, b) => (await rowsOf(from, sql`select ${a}::int + ${sql.raw(String(b))} as n`))[0].n;
    const cause = (query) => query.catch((error) => error.cause.code);
    expect([await cause(sum(db, 1, 'none')), await cause(sum(db, 'x', 0)), await cause(sum(db, 1, '1/0'))]).toEqual([
      '42703',
      '22P02',
      '22012',
    ]);
    expect(await cause(change(db, (tx) => sum(tx, 'x', 0)))).toBe('22P02');
    for (let b = 0; b < 520; b++) expect(await sum(db, 1, b)).toBe(b + 1);
    expect([await sum(db, 2, 0), await sum(db, null, 519)]).toEqual([2, null]);
  });

  test('applies new migrations all or none, and is then refused by the older version', async () => {
    const newer = join(directory, 'newer');
    cpSync(MIGRATIONS, newer, { recursive: true });
    writeFileSync(join(newer, '9998_good.sql'), 'create table later (id text)');
    writeFileSync(join(newer, '9999_bad.sql'), 'not sql');
    await expect(migrate(db, newer)).rejects.toThrow('not sql');
    await expect(db.execute(sql`select * from later`)).rejects.toThrow('later');

    rmSync(join(newer, '9999_bad.sql'));
    await migrate(db, newer);
    await expect(migrate(db, MIGRATIONS)).rejects.toMatchObject({
      code: 'unsupported_version',
      message: expect.stringContaining('9998_good.sql'),
    });
    expect(readdirSync(MIGRATIONS)).not.toContain('9998_good.sql');
  });

  test('keeps neither a change nor its audit row if it fails', async () => {
    const user = { id: 'u_1', name: 'oncall', admin: false };
    await expect(
      change(db, async (tx) => {
        await tx.insert(users).values(user);
        await log.append(tx, [{ actor, action: 'user.add' }]);
        await tx.insert(users).values({ ...user, id: 'u_2', name: 'ONCALL' });
      }),
    ).rejects.toMatchObject({ cause: { code: '23505' } });
    expect([await db.select().from(users), await rows()]).toEqual([[], []]);
  });

  test('chains concurrent appends with no gap or fork', async () => {
    await Promise.all(
      Array.from({ length: 60 }, (_, number) => log.record({ actor, action: 'lease.take', details: { number } })),
    );
    expect(new Set((await rows()).map(({ details }) => details)).size).toBe(60);
    expect(await verifyChain(db, log)).toMatchObject({ ok: true, rows: 60 });
  });

  test('verifies a chain of several pages', async () => {
    for (const count of [1000, 1000, 1]) await append(count);
    expect(await verifyChain(db, log)).toEqual({
      ok: true,
      rows: 2001,
      firstBadRow: null,
      head: (await rows()).at(-1).hash.toString('hex'),
    });
  });

  test('verifies rows with text that a database would alter, and cuts long details', async () => {
    const awkward = 'a\0b \ud800 € 😀 \\x00 \'"';
    await log.record({
      at: new Date('2001-02-03T04:05:06.789Z'),
      actor: { ...actor, name: awkward },
      action: 'auth.login',
      details: { awkward },
    });
    await log.record({ actor, action: 'session.start', details: { command: '😀'.repeat(100_000) } });
    const [first, second] = await rows();
    expect([first.at.toISOString(), JSON.parse(first.details)]).toEqual(['2001-02-03T04:05:06.789Z', { awkward }]);
    expect(second.details.length).toBeLessThan(20_000);
    expect(await verifyChain(db, log)).toMatchObject({ ok: true, rows: 2 });
  });

  test('finds a change to any column of a row', async () => {
    await append(4);
    const original = (await rows())[2];
    for (const [column, value] of Object.entries(original).filter(([name]) => name !== 'id')) {
      const other =
        value instanceof Date ? new Date(value.getTime() + 1) : Buffer.isBuffer(value) ? Buffer.alloc(32) : 'changed';
      await db
        .update(audit)
        .set({ ...original, [column]: other })
        .where(eq(audit.id, 3));
      expect(await verifyChain(db, log), column).toMatchObject({ ok: false, firstBadRow: 3 });
    }
  });

  test.each([
    ['the first row removed', ['delete from audit where id = 1'], 1],
    ['a row removed', ['delete from audit where id = 3'], 3],
    ['a row removed and the gap closed', ['delete from audit where id = 3', 'update audit set id = 3 where id = 4'], 3],
    [
      'two rows swapped',
      [
        'update audit set id = 9 where id = 2',
        'update audit set id = 2 where id = 3',
        'update audit set id = 3 where id = 9',
      ],
      2,
    ],
    [
      'a row put before the first',
      [
        'create temporary table copied on commit drop as select * from audit where id = 1',
        'update copied set id = 0',
        'insert into audit select * from copied',
      ],
      1,
    ],
  ])('finds %s', async (_title, statements, firstBadRow) => {
    await append(4);
    await change(db, async (tx) => {
      for (const statement of statements) await tx.execute(sql.raw(statement));
    });
    expect(await verifyChain(db, log)).toMatchObject({ ok: false, firstBadRow });
  });

  test('finds a row that was added without the keyring', async () => {
    await append(2);
    await new AuditLog(db, Keyring.open(join(directory, 'other.json'), undefined)).record({
      actor,
      action: 'lease.take',
    });
    expect(await verifyChain(db, log)).toMatchObject({ ok: false, firstBadRow: 3 });
  });
});
