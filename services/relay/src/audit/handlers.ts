import type { Actor } from '@ptyline/protocol';
import {
  and,
  desc,
  eq,
  exists,
  gt,
  gte,
  inArray,
  isNull,
  lt,
  ne,
  notExists,
  notInArray,
  or,
  sql,
  type SQL,
} from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import { floorIn } from '../access/floor.ts';
import type { Principal } from '../access/principal.ts';
import { userOf, type Handlers } from '../context.ts';
import { readableBy } from '../recordings/directory.ts';
import { evidenceHandlers } from '../evidence/handlers.ts';
import type { Relay } from '../relay.ts';
import { storableTime } from '../store/columns.ts';
import { commands } from '../store/recording-schema.ts';
import { audit, hosts, sessions } from '../store/schema.ts';
import { auditExport } from './export.ts';

/** How long a reader waits for hosts to hand over their latest events. */
const FLUSH_TIMEOUT = 1000;

export function auditHandlers(relay: Relay): Handlers<'audit'> {
  const { db, links, registry } = relay;

  /** The end of a command that ran across a floor is written above it, and repeats what was typed below. */
  function notAcrossFloor(principal: Principal): SQL | undefined {
    const lastBelow = db
      .select({ endRow: commands.endRow })
      .from(commands)
      .where(and(eq(commands.sessionId, sessions.id), lt(commands.cursor, floorIn(principal, 'cursor'))))
      .orderBy(desc(commands.cursor))
      .limit(1);
    const across = and(eq(sessions.id, audit.sessionId), gte(audit.id, sessions.floorRow), eq(audit.id, lastBelow));
    // Under an earlier floor it may have ended in the reader's workspace, where it did not begin.
    const earlier = alias(audit, 'earlier');
    const beganIn = db
      .select({ workspaceId: earlier.workspaceId })
      .from(earlier)
      .where(and(eq(earlier.sessionId, audit.sessionId), lt(earlier.id, audit.id), eq(earlier.action, 'command.start')))
      .orderBy(desc(earlier.id))
      .limit(1);
    const acrossEarlier = and(
      eq(sessions.id, audit.sessionId),
      lt(audit.id, floorIn(principal, 'row')),
      notInArray(sql`(${beganIn})`, [...principal.roles.keys()]),
    );
    const hidden = db.select({ id: sessions.id }).from(sessions).where(or(across, acrossEarlier));
    return or(ne(audit.action, 'command.end'), notExists(hidden));
  }

  function visibleTo(principal: Principal): SQL | undefined {
    const { user, agent, roles } = principal;
    const placed = or(
      inArray(audit.workspaceId, [...roles.keys()]),
      // A session's history moves with it.
      exists(
        db
          .select({ id: sessions.id })
          .from(sessions)
          .where(
            and(eq(sessions.id, audit.sessionId), readableBy(principal), gte(audit.id, floorIn(principal, 'row'))),
          ),
      ),
    );
    const inWorkspaces = and(placed, notAcrossFloor(principal));
    if (agent) return inWorkspaces;
    return or(
      inWorkspaces,
      inArray(audit.hostId, db.select({ id: hosts.id }).from(hosts).where(eq(hosts.ownerId, user.id))),
      eq(audit.subjectId, user.id),
      user.admin ? isNull(audit.sessionId) : and(isNull(audit.workspaceId), eq(audit.actorId, user.id)),
    );
  }

  /** Every session that has or had the name. */
  function aboutSession(ref: string): SQL | undefined {
    const [name = '', host] = ref.split('/').reverse();
    const named = inArray(
      audit.sessionId,
      db.select({ id: audit.sessionId }).from(audit).where(eq(audit.sessionName, name)),
    );
    return and(or(eq(audit.sessionId, name), named), host === undefined ? undefined : eq(audit.hostName, host));
  }

  /** Has hosts hand over their latest events: those with the session, or failing that all that the reader may hear of. */
  async function collectEvents(principal: Principal, ref: string | undefined): Promise<void> {
    const called = ref ? registry.called(ref).filter(({ workspace }) => principal.roles.has(workspace.id)) : [];
    const asked =
      called.length > 0 ? links.serving(called) : links.serving(registry.visibleTo(principal), principal.user.id);
    await Promise.allSettled(asked.map((link) => link.call('journal.flush', {}, { timeout: FLUSH_TIMEOUT })));
  }

  return {
    'audit.export': auditExport(relay),
    async 'audit.list'({ session, actor, action, outcome, since, before, after, oldest, limit }, context) {
      const principal = userOf(context);
      if (before === undefined) await collectEvents(principal, session);
      const rows = await db
        .select()
        .from(audit)
        .where(
          and(
            visibleTo(principal),
            session ? aboutSession(session) : undefined,
            actor ? or(sql`lower(${audit.actorName}) = lower(${actor})`, eq(audit.actorId, actor)) : undefined,
            action ? or(eq(audit.action, action), sql`starts_with(${audit.action}, ${`${action}.`})`) : undefined,
            outcome && eq(audit.outcome, outcome),
            since ? gte(audit.at, storableTime(Date.parse(since))) : undefined,
            before === undefined ? undefined : lt(audit.id, before),
            after === undefined ? undefined : gt(audit.id, after),
          ),
        )
        .orderBy(oldest ? audit.id : desc(audit.id))
        .limit(limit);
      return (oldest ? rows : rows.reverse()).map((row) => ({
        id: row.id,
        at: row.at.toISOString(),
        action: row.action,
        outcome: row.outcome,
        actor: { id: row.actorId, name: row.actorName, kind: row.actorKind as Actor['kind'] },
        session: row.sessionName,
        sessionId: row.sessionId,
        workspace: row.workspaceName,
        host: row.hostName,
        details: JSON.parse(row.details) as Record<string, unknown>,
      }));
    },
    ...evidenceHandlers(relay),
  };
}
