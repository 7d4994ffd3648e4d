import { isDeepStrictEqual } from 'node:util';
import { and, eq, gte, isNotNull, isNull, lt, min, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import { reported, type CommandRow } from '../recordings/commands.ts';
import { MILESTONE } from '../store/milestones.ts';
import { commands } from '../store/recording-schema.ts';
import { audit, sessions } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import type { Findings, Step } from './findings.ts';

const PAGE = { commands: 200, auditRows: 1000 };
const START = ['command', 'cwd', 'withheld', 'runId', 'offset', 'startedAt'] as const;
const CREDIT = ['suggesterId', 'edited'] as const;
const END = ['exitCode', 'endOffset', 'endedAt'] as const;
const RUNNING = { exitCode: null, endedAt: null, endOffset: null };

type AuditRow = typeof audit.$inferSelect;

/** Checks that the list of commands says what the audit log does. An import's markers have no audit rows. */
export async function verifyCommands(db: Db, findings: Findings, step: Step): Promise<void> {
  const [start, end] = [alias(audit, 'began'), alias(audit, 'ended')];
  const order = sql`${commands.sessionId}, ${commands.cursor}`;
  let done = 0;
  for (let last: CommandRow | undefined, full = true; full; step(done)) {
    const page = await db
      .select({ command: commands, start, end, name: sessions.name })
      .from(commands)
      .innerJoin(sessions, and(eq(sessions.id, commands.sessionId), isNotNull(sessions.hostId)))
      .leftJoin(start, eq(start.id, commands.startRow))
      .leftJoin(end, eq(end.id, commands.endRow))
      .where(last && sql`(${order}) > (${last.sessionId}, ${last.cursor})`)
      .orderBy(order)
      .limit(PAGE.commands);
    for (const { command, name } of page.filter((row) => !agrees(row.command, row.start, row.end))) {
      const { sessionId, cursor, startRow } = command;
      const message = `In ${name} (${sessionId}), the command listed at cursor ${cursor} is not as the audit log has it.`;
      findings.add('command', message, { recording: sessionId, row: startRow });
    }
    [last, full, done] = [page.at(-1)?.command, page.length === PAGE.commands, done + page.length];
  }
  await findUnlisted(db, findings, () => step(done));
}

function agrees(command: CommandRow, start: AuditRow | null, end: AuditRow | null): boolean {
  const rows = command.endRow === null ? [start] : [start, end];
  if (!start || !rows.every((row) => row?.sessionId === command.sessionId && row.action.startsWith('command.')))
    return false;
  if (!same(start, command, ['actorId', 'actorName', 'actorKind'])) return false;
  const [began, ended] = [toldBy(start), end ? toldBy(end) : RUNNING];
  // One that began before the relay knew its session has an estimate for a cursor.
  if (began && start.action === 'command.start' && began.cursor !== command.cursor) return false;
  // An erasure changes texts, and reaches the audit log before the list.
  return (
    (!began || same(began, command, start.erasure ? ['offset', ...CREDIT] : [...START, ...CREDIT, 'suggesterName'])) &&
    (!ended || same(ended, command, end?.erasure ? ['exitCode', 'endOffset'] : END))
  );
}

function same<Field extends keyof CommandRow>(
  told: Pick<CommandRow, NoInfer<Field>>,
  listed: CommandRow,
  fields: readonly Field[],
): boolean {
  return fields.every((field) => isDeepStrictEqual(told[field], listed[field]));
}

/** Nothing if its details were too long to keep, or were changed, which the chain shows. */
function toldBy({ details }: AuditRow): ReturnType<typeof reported.parse> | undefined {
  try {
    return reported.parse(JSON.parse(details));
  } catch {
    return undefined;
  }
}

async function findUnlisted(db: Db, findings: Findings, step: () => void): Promise<void> {
  // Commands have been listed since before the first recording.
  const [{ first } = { first: null }] = await db
    .select({ first: min(audit.id) })
    .from(audit)
    .where(MILESTONE);
  for (let from = first; from !== null; step()) {
    const [next] = await db
      .select({ id: audit.id })
      .from(audit)
      .where(gte(audit.id, from))
      .orderBy(audit.id)
      .offset(PAGE.auditRows)
      .limit(1);
    const rows = await db
      .select({ row: audit })
      .from(audit)
      .leftJoin(commands, and(eq(commands.sessionId, audit.sessionId), eq(commands.startRow, audit.id)))
      .where(
        and(
          gte(audit.id, from),
          next && lt(audit.id, next.id),
          eq(audit.action, 'command.start'),
          eq(audit.outcome, 'ok'),
          isNull(commands.startRow),
        ),
      );
    for (const { row } of rows) {
      const { id, sessionId, sessionName } = row;
      const told = toldBy(row);
      // A host that told of one command twice has it listed once.
      if (
        !told ||
        !sessionId ||
        (await db.$count(commands, and(eq(commands.sessionId, sessionId), eq(commands.cursor, told.cursor))))
      )
        continue;
      findings.add('command', `In ${sessionName} (${sessionId}), the command of audit row ${id} is not listed.`, {
        recording: sessionId,
        row: id,
      });
    }
    from = next?.id ?? null;
  }
}
