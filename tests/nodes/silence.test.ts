import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { explain } from '../../services/relay/src/store/failure.ts';
import { openPostgres } from '../../services/relay/src/store/postgres.ts';
import { rowsOf } from '../../services/relay/src/store/store.ts';
import { Proxy } from '../support/proxy.ts';
import { sharedPostgres } from '../support/stack.ts';

test('a node whose connections to Postgres go silent for good gives them up, and dials again', async () => {
  const direct = await sharedPostgres({ bare: true });
  const proxy = await Proxy.to(direct, { onClose: onTestFinished });
  const url = Object.assign(new URL(direct), { port: new URL(proxy.url).port });
  const driver = await openPostgres(url.href, expect.unreachable, true);
  onTestFinished(() => driver.close());
  const ask = () => rowsOf(driver.db, sql`select 1 as one`);
  await Promise.all([ask(), ask(), ask()]);

  proxy.strand();
  expect(await ask().catch(explain)).toMatchObject({ code: 'unreachable' });
  // The pool hears of its cut connections one by one.
  await expect.poll(async () => [...(await ask())]).toEqual([{ one: 1 }]);
});
