import { sql, type SQL } from 'drizzle-orm';
import { rowsOf, type Db } from './store.ts';

export interface StoredTable {
  oid: string;
  name: string;
  /** Those that take a value, which a generated one does not. */
  columns: string[];
  /** Those of text or bytes. */
  longColumns: string[];
  /** Its size in pages of 8 KiB, without its long values. */
  pages: number;
}

/** Over `pg_class c`: the tables that a migration of ours can have made. */
export const OWN_TABLE: SQL = sql`c.relkind = 'r' and c.relnamespace = to_regnamespace(quote_ident(current_schema()))
  and pg_has_role(c.relowner, 'usage') and c.relname <> 'migrations'
  and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')`;

/** The tables as the database has them, so that none can be forgotten, whichever release made them. */
export function storedTables(db: Db): Promise<StoredTable[]> {
  const columns = (which: SQL): SQL => sql`array(
    select attname::text from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped and ${which})`;
  return rowsOf(
    db,
    sql`select c.oid::text, c.relname::text as name, ${columns(sql`attgenerated = ''`)} as columns,
      ${columns(sql`atttypid in ('text'::regtype, 'bytea'::regtype)`)} as "longColumns",
      (pg_relation_size(c.oid) / current_setting('block_size')::int)::int as pages
    from pg_class c where ${OWN_TABLE} order by c.relname`,
  );
}

/** In order. A database that no relay has used has none. */
export async function appliedMigrations(db: Db): Promise<string[]> {
  const [used] = await rowsOf(db, sql`select 1 as used where to_regclass('migrations') is not null`);
  const rows = used ? await rowsOf<{ name: string }>(db, sql`select name from migrations`) : [];
  return rows.map(({ name }) => name).sort();
}
