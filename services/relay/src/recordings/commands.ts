import type { Actor, JournalEvent, ListedCommand } from '@ptyline/protocol';
import { and, eq, isNull, or, sql, type SQL } from 'drizzle-orm';
import { z } from 'zod';
import type { Appended } from '../audit/log.ts';
import { LAST_TIME } from '../store/columns.ts';
import { commands } from '../store/recording-schema.ts';
import type { Db } from '../store/store.ts';

export type CommandRow = typeof commands.$inferSelect;

/** A command with a known exit code other than 0. */
export const FAILED: SQL = sql`${commands.exitCode} <> 0`;

export function byActor(actor: string): SQL {
  return sql`(${or(sql`lower(${commands.actorName}) = lower(${actor})`, eq(commands.actorId, actor))})`;
}

const text = z.string().transform((given) => given.replaceAll('\0', ''));
const time = z.coerce.date().min(0).max(LAST_TIME);
const count = z.int().nonnegative();
const report = z.object({
  command: text,
  cwd: text,
  withheld: z.boolean().default(false),
  runId: text.nullable().default(null),
  cursor: count,
  offset: count,
  startedAt: time,
  endedAt: time.nullable().default(null),
  endOffset: count.nullable().default(null),
  exitCode: z.int32().nullable().default(null),
  suggestedBy: z.object({ id: text, name: text, edited: z.boolean() }).optional(),
});
export const reported = report.transform(({ suggestedBy: by, ...rest }) => ({
  ...rest,
  ...{ suggesterId: by?.id ?? null, suggesterName: by?.name ?? null, edited: by?.edited ?? null },
}));

/**
 * Leaves out each start and end that is stored already. A host whose disk is full reports what it cannot note down, so
 * if it dies then, the next one reads the same marks as new.
 */
export async function withoutKnownMarks(tx: Db, events: JournalEvent[]): Promise<JournalEvent[]> {
  const marks = events.flatMap((event) => {
    const startedAt = /^command\.(start|end)$/.test(event.action) && time.safeParse(event.details.startedAt).data;
    return startedAt && event.session ? [{ event, startedAt, ...event.session }] : [];
  });
  if (marks.length === 0) return events;
  const rows = await tx
    .select({ id: commands.sessionId, startedAt: commands.startedAt, start: commands.cursor, end: commands.endCursor })
    .from(commands)
    .where(or(...marks.map(({ id, startedAt }) => and(eq(commands.sessionId, id), eq(commands.startedAt, startedAt)))));
  const known = marks.filter(({ event, id, startedAt, cursor }) =>
    rows.some(
      (row) =>
        row.id === id &&
        row.startedAt.getTime() === startedAt.getTime() &&
        cursor === (event.action === 'command.start' ? row.start : row.end),
    ),
  );
  return events.filter((event) => !known.some((mark) => mark.event === event));
}

/** Takes the commands among a host's new audit rows. A row that does not describe one stays in the audit log alone. */
export async function storeCommands(tx: Db, rows: Appended[]): Promise<void> {
  const fresh: CommandRow[] = [];
  for (const { id, action, outcome, actor, session, details } of rows) {
    const told = /^command\.(start|end)$/.test(action) && outcome === 'ok' && reported.safeParse(details).data;
    if (!told || !session) continue;
    const by = { sessionId: session.id, actorId: actor.id, actorName: actor.name, actorKind: actor.kind };
    if (action === 'command.start') {
      fresh.push({ ...told, ...by, endCursor: null, startRow: id, endRow: null });
      continue;
    }
    const { cursor, offset, startedAt, endedAt, endOffset, exitCode } = told;
    const end = { endedAt, endOffset, exitCode, endCursor: cursor, endRow: id };
    const begun = fresh.findLast((row) => row.sessionId === session.id);
    if (begun?.endRow === null && begun.offset === offset) {
      Object.assign(begun, end);
      continue;
    }
    const open = and(eq(commands.sessionId, session.id), eq(commands.startedAt, startedAt), isNull(commands.endRow));
    const [ended] = await tx.update(commands).set(end).where(open).returning({ cursor: commands.cursor });
    // It began before the relay knew its session. Its output tells about where.
    const start = Math.max(0, cursor - ((endOffset ?? offset) - offset) - 1);
    if (!ended) fresh.push({ ...told, ...by, ...end, cursor: start, startRow: id });
  }
  if (fresh.length > 0) await tx.insert(commands).values(fresh).onConflictDoNothing();
}

export function actorIn(row: Pick<CommandRow, 'actorId' | 'actorName' | 'actorKind'>): Actor {
  return { id: row.actorId, name: row.actorName, kind: row.actorKind as Actor['kind'] };
}

export function describeCommand(
  row: CommandRow,
  place: Pick<ListedCommand, 'session' | 'host' | 'workspace'>,
): ListedCommand {
  const { command, cwd, exitCode, runId, sessionId, cursor, endCursor, offset, endOffset, withheld } = row;
  const { suggesterId: id, suggesterName: name, edited } = row;
  return {
    ...{ command, cwd, exitCode, actor: actorIn(row), runId, withheld, ...place, sessionId },
    ...{ cursor, endCursor, offset, endOffset },
    ...(id !== null && { suggestedBy: { id, name: name ?? '', kind: 'agent', edited: edited ?? false } }),
    startedAt: row.startedAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}
