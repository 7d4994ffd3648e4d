import { sql } from 'drizzle-orm';
import { test } from 'vitest';
import { explain } from '../../services/relay/src/store/failure.ts';
import { openPostgres } from '../../services/relay/src/store/postgres.ts';
import { change, rowsOf } from '../../services/relay/src/store/store.ts';
import { Proxy } from '../support/proxy.ts';
import { sharedPostgres } from '../support/stack.ts';

async function behindProxy(shared, onTestFinished) {
  const direct = await sharedPostgres({ bare: true });
  const proxy = await Proxy.to(direct, { onClose: onTestFinished });
  const url = Object.assign(new URL(direct), { port: new URL(proxy.url).port });
  const displaced = [];
  const driver = await openPostgres(url.href, (error) => displaced.push(error), shared);
  onTestFinished(() => driver.close());
  const ask = async (db = driver.db) => [...(await rowsOf(db, sql`select 1 as one`))];
  await Promise.all([ask(), ask(), ask()]);
  return { direct, proxy, db: driver.db, displaced, ask };
}

test.concurrent('a node whose connections to Postgres go silent for good gives them up, and dials again', async ({
  expect,
  onTestFinished,
}) => {
  const { proxy, displaced, ask } = await behindProxy(true, onTestFinished);
  proxy.strand();
  expect(await ask().catch(explain)).toMatchObject({ code: 'unreachable' });
  // The pool hears of its cut connections one by one.
  await expect.poll(ask).toEqual([{ one: 1 }]);
  expect(displaced).toEqual([]);
});

test.concurrent('so does a lone relay, which takes back the locks that they held', async ({
  expect,
  onTestFinished,
}) => {
  const { direct, proxy, db, displaced, ask } = await behindProxy(false, onTestFinished);
  const stranded = change(db, (tx) => (proxy.strand(), ask(tx)));
  expect(await stranded.catch(explain)).toMatchObject({ code: 'unreachable' });
  await expect.poll(() => change(db, ask)).toEqual([{ one: 1 }]);
  await expect(openPostgres(direct, expect.unreachable, false)).rejects.toMatchObject({ code: 'conflict' });
  expect(displaced).toEqual([]);
});

test.concurrent('a lone relay whose connections are reset on its own side alone is not displaced by its own lock', async ({
  expect,
  onTestFinished,
}) => {
  const { proxy, db, displaced } = await behindProxy(false, onTestFinished);
  const held = sql`select pid from pg_locks where locktype = 'advisory' and granted
      and database = (select oid from pg_database where datname = current_database())`;
  const holders = async () => (await rowsOf(db, held)).map(({ pid }) => pid);
  const [before] = await holders();
  proxy.strand();
  proxy.endStranded('clients');
  await expect.poll(async () => (await holders()).map((pid) => pid === before), { timeout: 30_000 }).toEqual([false]);
  expect(displaced).toEqual([]);
});
