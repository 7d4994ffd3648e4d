import { PtylineError, type Actor } from '@ptyline/protocol';
import type { Archive, ArchivePage } from '@ptyline/system';
import { sql } from 'drizzle-orm';
import { AuditLog } from '../audit/log.ts';
import type { Keyring } from '../keyring.ts';
import { appliedMigrations, OWN_TABLE, storedTables } from '../store/catalogue.ts';
import { applyMigrations, change, rowsOf, type Db, type Driver } from '../store/store.ts';

/** Characters of rows between checkpoints. */
const BETWEEN_CHECKPOINTS = 64 * 1024 * 1024;

export interface Load {
  archive: Archive;
  /** Reads it again, and throws unless it is the same. */
  read: (take: (page: ArchivePage) => Promise<void>) => Promise<void>;
  keyring: Keyring;
  migrations: string;
  actor: Actor;
}

/** `fix` says how to get an empty one. */
export async function mustBeEmpty(db: Db, archive: Archive, fix: string): Promise<void> {
  for (const { name } of await storedTables(db)) {
    const [row] = await rowsOf(db, sql`select 1 as found from ${sql.identifier(name)} limit 1`);
    if (row) throw new PtylineError('conflict', `The database has data, and a restore needs an empty one. ${fix}`);
  }
  if ((await appliedMigrations(db)).some((name) => !archive.migrations.includes(name)))
    throw new PtylineError('conflict', `The database has the tables of a later ptyline than the backup's. ${fix}`);
}

/** Fills an empty database in one transaction. Gives the names of the archive's tables that are not ptyline's. */
export function load(
  { db, checkpoint }: Driver,
  { archive, read, keyring, migrations, actor }: Load,
): Promise<string[]> {
  return change(db, async (tx) => {
    await applyMigrations(tx, migrations, archive.migrations);
    const tables = new Map((await storedTables(tx)).map((table) => [table.name, table]));
    const foreign = new Set<string>();
    let unsaved = 0;
    await withoutKeys(tx, () =>
      read(async ({ table, rows }) => {
        const stored = tables.get(table);
        if (!stored) return void foreign.add(table);
        const name = sql.identifier(table);
        const columns = sql.join(
          stored.columns.map((column) => sql.identifier(column)),
          sql`, `,
        );
        await tx.execute(sql`insert into ${name} (${columns}) overriding system value
          select ${columns} from json_populate_recordset(null::${name}, ${rows}::text::json)`);
        if ((unsaved += rows.length) < BETWEEN_CHECKPOINTS) return;
        await checkpoint?.(tx);
        unsaved = 0;
      }),
    );
    await advanceSequences(tx);
    await applyMigrations(tx, migrations);
    const details = { backupOf: archive.createdAt, sha256: archive.sha256 };
    await new AuditLog(tx, keyring).append(tx, [{ actor, action: 'backup.restore', details }]);
    for (const { name } of await storedTables(tx)) await tx.execute(sql`analyze ${sql.identifier(name)}`);
    return [...foreign];
  });
}

/** Foreign keys and indexes are made after `work`: rows may then come in any order, and an index is built in one go. */
async function withoutKeys(tx: Db, work: () => Promise<void>): Promise<void> {
  const keys = await rowsOf<{ undo: string; redo: string }>(
    tx,
    sql`select format('alter table %I drop constraint %I', c.relname, k.conname) as undo,
      format('alter table %I add constraint %I %s', c.relname, k.conname, pg_get_constraintdef(k.oid)) as redo
    from pg_constraint k join pg_class c on c.oid = k.conrelid where k.contype = 'f' and ${OWN_TABLE}
    union all select format('drop index %s', i.indexrelid::regclass), pg_get_indexdef(i.indexrelid)
    from pg_index i join pg_class c on c.oid = i.indrelid where not i.indisunique and ${OWN_TABLE}`,
  );
  for (const { undo } of keys) await tx.execute(sql.raw(undo));
  await work();
  for (const { redo } of keys) await tx.execute(sql.raw(redo));
}

/** A column that numbers itself goes on after its highest value. */
async function advanceSequences(tx: Db): Promise<void> {
  const statements = await rowsOf<{ statement: string }>(
    tx,
    sql`select format('select setval(%L, max(%I)) from %I', d.objid::regclass, a.attname, c.relname) as statement
    from pg_sequence s join pg_depend d on d.classid = 'pg_class'::regclass and d.objid = s.seqrelid
    join pg_class c on c.oid = d.refobjid join pg_attribute a on a.attrelid = c.oid and a.attnum = d.refobjsubid
    where ${OWN_TABLE}`,
  );
  for (const { statement } of statements) await tx.execute(sql.raw(statement));
}
