import { sql, type SQL } from 'drizzle-orm';
import type { AnyPgColumn } from 'drizzle-orm/pg-core';
import type { Db } from '../../store/store.ts';
import type { Needle } from './folding.ts';
import type { Key } from './leads.ts';

/** One page of a search. */
export interface Query {
  db: Db;
  needle: Needle;
  /** For a query that joins `sessions`: those that the caller may read and the filters leave, and the floor in each. */
  sessions: SQL | undefined;
  floor: SQL<number>;
  actor: string | undefined;
  /** Unix milliseconds. Both are included. */
  since: number;
  until: number;
  from: Key;
}

/** An id in the order that JavaScript gives it. */
export function bytewise(id: AnyPgColumn): SQL {
  return sql`${id} collate "C"`;
}
