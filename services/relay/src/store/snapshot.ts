import { PtylineError } from '@ptyline/protocol';
import type { ArchivePage } from '@ptyline/system';
import { sql, type SQL } from 'drizzle-orm';
import { storedTables, type StoredTable } from './catalogue.ts';
import { rowsOf, type Db } from './store.ts';

/** One query measures the rows of so many database pages, and one reads about so many bytes. */
const STEP = { pages: 32, bytes: 256 * 1024 };
/** Bytes that a column's name and a short value take. */
const COLUMN = 24;

/** Every row of every table as it was at one moment, however long reading takes. */
export type Snapshot = AsyncIterable<ArchivePage>;

/** On a Postgres server, which keeps a transaction's view for it. */
export function inTransaction<T>(db: Db, use: (snapshot: Snapshot) => Promise<T>): Promise<T> {
  const read = async (tx: Db): Promise<T> => {
    // It waits for its reader, and holds up no change meanwhile.
    await tx.execute(sql`set local idle_in_transaction_session_timeout = 0`);
    return use(pagesOf(tx, await storedTables(tx), false));
  };
  return db.transaction(read, { isolationLevel: 'repeatable read', accessMode: 'read only' });
}

/** The first change to a place in a table notes what it held: a row, or null for nothing. */
const NOTE_CHANGES = [
  'create schema snapshot',
  'create unlogged table snapshot.changed (relation oid, place tid, held text storage external, primary key (relation, place))',
  `create function snapshot.note() returns trigger language plpgsql as $$ begin
    if tg_op <> 'INSERT' then
      insert into snapshot.changed values (tg_relid, old.ctid, to_json(old)::text) on conflict do nothing;
    end if;
    if tg_op <> 'DELETE' then
      insert into snapshot.changed values (tg_relid, new.ctid, null) on conflict do nothing;
    end if;
    return null;
  end $$`,
];
const DUPLICATE_SCHEMA = '42P06';

/**
 * On PGlite, whose one connection no transaction may keep. It is read in short queries, between which everything goes
 * on, and triggers keep the rows that change in the meantime.
 */
export async function byTriggers<T>(db: Db, use: (snapshot: Snapshot) => Promise<T>): Promise<T> {
  const tables = await db
    .transaction(async (tx) => {
      for (const statement of NOTE_CHANGES) await tx.execute(sql.raw(statement));
      const all = await storedTables(tx);
      for (const { name } of all)
        await tx.execute(sql`create trigger snapshot after insert or update or delete on ${sql.identifier(name)}
          for each row execute function snapshot.note()`);
      return all;
    })
    .catch((error: { cause?: { code?: string } }) => {
      if (error.cause?.code !== DUPLICATE_SCHEMA) throw error as Error;
      throw new PtylineError('busy', 'Another backup is in progress. Wait for it to end.');
    });
  try {
    return await use(pagesOf(db, tables, true));
  } finally {
    await dropTriggers(db);
  }
}

/** Also for those that a relay left when it died. */
export async function dropTriggers(db: Db): Promise<void> {
  await db.execute(sql`drop schema if exists snapshot cascade`);
}

async function* pagesOf(db: Db, tables: StoredTable[], noted: boolean): Snapshot {
  for (const table of tables) {
    /** Of each row after one place and up to another: its place, and `value`, or `ofHeld` if it has changed since. */
    const between = (after: string, last: string, value: SQL, ofHeld: SQL): SQL => {
      const within = (place: SQL): SQL => sql`${place} > ${after}::text::tid and ${place} <= ${last}::text::tid`;
      const now = sql`select ctid as place, ${value} as value from ${sql.identifier(table.name)} as stored
        where ${within(sql`ctid`)}`;
      const changed = sql`from snapshot.changed where relation = ${table.oid}::text::oid and ${within(sql`place`)}`;
      if (!noted) return now;
      return sql`${now} and ctid not in (select place ${changed})
        union all select place, ${ofHeld} ${changed} and held is not null`;
    };
    const lengths = table.longColumns.map((column) => sql`coalesce(octet_length(${sql.identifier(column)}), 0)`);
    const size = sql.join([sql.raw(String(COLUMN * table.columns.length)), ...lengths], sql` + `);

    // Rows are numbered from 1 in each page, so nothing is at (page,0).
    for (let page = 0; page < table.pages; page += STEP.pages) {
      let [after, bytes] = [`(${page},0)`, 0];
      const sizes = await rowsOf<{ place: string; value: number }>(
        db,
        sql`${between(after, `(${page + STEP.pages},0)`, size, sql`octet_length(held)`)} order by place`,
      );
      for (const [index, { place, value }] of sizes.entries()) {
        if ((bytes += value) < STEP.bytes && index < sizes.length - 1) continue;
        const rows = await rowsOf<{ value: string }>(db, between(after, place, sql`to_json(stored)::text`, sql`held`));
        yield { table: table.name, rows: `[${rows.map((row) => row.value).join()}]` };
        [after, bytes] = [place, 0];
      }
    }
  }
}
