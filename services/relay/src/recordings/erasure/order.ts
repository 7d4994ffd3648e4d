import type { Actor, Erasure } from '@ptyline/protocol';
import { and, eq, ne, or, sql, type SQL } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import type { Named } from '../../audit/log.ts';
import { sessions } from '../../store/schema.ts';
import type { Db } from '../../store/store.ts';
import { selectKnown, type Known } from '../directory.ts';

/** What an admin asked to have erased, and from where. */
export interface Order {
  what: Erasure;
  by: Actor;
  workspace: Named;
  /** Those that it was for when it was given. They may have moved since. */
  sessions: string[];
  /** It is for all of the workspace, with the sessions that an offline host has yet to tell of. */
  whole: boolean;
}

/** For a table whose rows name a session and a workspace. One parameter holds the ids, however many there are. */
export function reachedBy(order: Order, session: PgColumn, workspace?: PgColumn): SQL | undefined {
  return or(
    sql`${session} in (select json_array_elements_text(${JSON.stringify(order.sessions)}::text::json))`,
    order.whole && workspace ? eq(workspace, order.workspace.id) : undefined,
  );
}

/** An import has no name until it is whole. */
export function sessionsOf(db: Db, order: Order, host?: Named): Promise<Known[]> {
  const which = host ? eq(sessions.hostId, host.id) : ne(sessions.name, '');
  return selectKnown(db, and(reachedBy(order, sessions.id, sessions.workspaceId), which), Number.MAX_SAFE_INTEGER);
}
