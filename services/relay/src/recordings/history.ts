import { readPage, writePage, type Output, type Parsed } from '@ptyline/protocol';
import { and, desc, eq, gte, sql } from 'drizzle-orm';
import { floorIn } from '../access/floor.ts';
import { userOf, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { storableTime } from '../store/columns.ts';
import { commands } from '../store/recording-schema.ts';
import { hosts, sessions, workspaces } from '../store/schema.ts';
import { findWorkspace } from '../workspaces/directory.ts';
import { byActor, describeCommand, FAILED } from './commands.ts';
import { findKnown, readableBy } from './directory.ts';
import { fetchAllLatest, fetchLatest } from './latest.ts';

/** Commands across sessions. */
export async function commandHistory(
  relay: Relay,
  { session, workspace, actor, since, failed, page, limit }: Parsed<'command.history'>,
  context: Handling,
): Promise<Output<'command.history'>> {
  const { db } = relay;
  const principal = userOf(context);
  const one = session === undefined ? undefined : await findKnown(relay, principal, session, context.scope);
  const place = workspace === undefined ? undefined : await findWorkspace(db, principal, workspace, context.scope);
  if (page === undefined) await (one ? fetchLatest(relay, [one], false) : fetchAllLatest(relay, principal, false));
  const last = page === undefined ? undefined : readPage(page);
  const rows = await db
    .select({ row: commands, session: sessions.name, host: hosts.name, workspace: workspaces.name })
    .from(commands)
    .innerJoin(sessions, eq(sessions.id, commands.sessionId))
    .innerJoin(workspaces, eq(workspaces.id, sessions.workspaceId))
    .leftJoin(hosts, eq(hosts.id, sessions.hostId))
    .where(
      and(
        readableBy(principal),
        gte(commands.cursor, floorIn(principal, 'cursor')),
        one && eq(commands.sessionId, one.id),
        place && eq(sessions.workspaceId, place.id),
        actor ? byActor(actor) : undefined,
        since ? gte(commands.startedAt, storableTime(Date.parse(since))) : undefined,
        failed ? FAILED : undefined,
        last &&
          sql`(${commands.startedAt}, ${commands.sessionId}, ${commands.cursor}) < (${storableTime(last.time).toISOString()}, ${last.group}, ${last.number})`,
      ),
    )
    .orderBy(desc(commands.startedAt), desc(commands.sessionId), desc(commands.cursor))
    .limit(limit + 1);
  const listed = rows.slice(0, limit).map(({ row, ...where }) => describeCommand(row, where));
  const oldest = rows.length > limit ? listed.at(-1) : undefined;
  return {
    commands: listed.reverse(),
    next: oldest
      ? writePage({ time: Date.parse(oldest.startedAt), group: oldest.sessionId, number: oldest.cursor })
      : null,
  };
}
