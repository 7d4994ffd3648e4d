import { PtylineError, type Actor, type Erasure } from '@ptyline/protocol';
import { and, eq, isNull, ne, notInArray, or, sql, type SQL } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import type { Principal } from '../../access/principal.ts';
import type { Named } from '../../audit/log.ts';
import { audit, sessions, workspaces } from '../../store/schema.ts';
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

/** Anyone can move their own session to where they are an admin. That must not let them erase what they did elsewhere. */
export async function mustNotHaveCarriedOff(db: Db, { user, roles }: Principal, order: Order): Promise<void> {
  const administered = [...roles].flatMap(([id, role]) => (role === 'admin' ? id : []));
  const [left] = await db
    .select({ session: sessions.name, workspace: workspaces.name })
    .from(sessions)
    .innerJoin(audit, eq(audit.sessionId, sessions.id))
    .innerJoin(workspaces, eq(workspaces.id, audit.workspaceId))
    .where(
      and(
        reachedBy(order, sessions.id),
        eq(sessions.ownerId, user.id),
        isNull(workspaces.privateTo),
        notInArray(workspaces.id, administered),
      ),
    )
    .limit(1);
  if (left)
    throw new PtylineError(
      'forbidden',
      `${left.session} is yours and was in ${left.workspace}, where you are not an admin. Move it back and ask one, or name another session.`,
    );
}
