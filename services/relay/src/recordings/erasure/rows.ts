/** Erasure from the rows that tell of what was typed: the audit log, commands, approvals, rules, conversations and kept answers. */
import type { Eraser } from '@ptyline/recording/erasing';
import { and, asc, between, eq, gt, inArray, notLike, sql } from 'drizzle-orm';
import { callOf, directoryOf, selectApprovals } from '../../approvals/records.ts';
import { forgetAnswers } from '../../idempotency.ts';
import type { Relay } from '../../relay.ts';
import { storableTime } from '../../store/columns.ts';
import { commands } from '../../store/recording-schema.ts';
import { approvals, audit, rules, sessions } from '../../store/schema.ts';
import { change } from '../../store/store.ts';
import type { CommandRow } from '../commands.ts';
import { eraseFromConversations } from './conversations.ts';
import { reachedBy, type Order } from './order.ts';

const PAGE = 500;

/** The list of commands comes after the audit log, so that a verification meanwhile finds the two in agreement. */
export async function eraseFromRows(
  relay: Relay,
  order: Order,
  eraser: Eraser,
): Promise<{ auditRows: number; commands: number }> {
  await learnRuns(relay, order, eraser);
  await eraseFromRules(relay, order, eraser, await eraseFromApprovals(relay, order, eraser));
  await eraseFromAnswers(relay, order, eraser, await eraseFromConversations(relay, order, eraser));
  const auditRows = await eraseFromAudit(relay, order, eraser);
  return { auditRows, commands: await eraseFromCommands(relay, order, eraser) };
}

/** A run that began in a stretch was asked for, and perhaps approved, before it. */
async function learnRuns({ db }: Relay, order: Order, eraser: Eraser): Promise<void> {
  if (!('from' in order.what)) return;
  const { from, to } = order.what;
  const within = between(commands.startedAt, storableTime(from), storableTime(to));
  const runs = await db
    .select({ runId: commands.runId })
    .from(commands)
    .where(and(reachedBy(order, commands.sessionId), within));
  for (const run of runs) eraser.fields(run, from);
}

/** Gives the digests of the acts that it changed. An approver must see a command as it is, so an open one is withdrawn. */
async function eraseFromApprovals(relay: Relay, order: Order, eraser: Eraser): Promise<string[]> {
  const { db, keyring } = relay;
  const digests: string[] = [];
  for (const approval of await selectApprovals(db, reachedBy(order, approvals.sessionId, approvals.workspaceId))) {
    const { id, runId, command, cwd, reason, createdAt } = approval;
    const [before, call] = [{ id, runId, command, cwd, reason }, callOf(keyring, approval)];
    const erased = eraser.fields(before, createdAt.getTime());
    if (erased === before && !eraser.finds(call)) continue;
    digests.push(approval.digest);
    await db.update(approvals).set(erased).where(eq(approvals.id, id));
    if (call) await relay.approvals.end({ ...approval, ...erased }, 'withdrawn', 'Part of it was erased.', order.by);
  }
  return digests;
}

async function eraseFromRules({ db, keyring }: Relay, order: Order, eraser: Eraser, digests: string[]): Promise<void> {
  const all = await db.select().from(rules).where(eq(rules.workspaceId, order.workspace.id));
  const ids = all
    .filter((rule) => digests.includes(rule.digest) || eraser.finds([rule.command, directoryOf(keyring, rule)]))
    .map(({ id }) => id);
  await db.delete(rules).where(inArray(rules.id, ids));
}

function eraseFromAnswers(
  { db, keyring }: Relay,
  order: Order,
  eraser: Eraser,
  conversations: string[],
): Promise<void> {
  const names = [...order.sessions, ...conversations, ...(eraser.masks ? [order.workspace.name] : [])];
  return forgetAnswers(db, keyring, names, (answer, at) => eraser.finds(answer) || eraser.covers(at.getTime()));
}

async function eraseFromAudit({ db, audit: log }: Relay, order: Order, eraser: Eraser): Promise<number> {
  const reached = and(reachedBy(order, audit.sessionId, audit.workspaceId), notLike(audit.action, 'recording.erase%'));
  let count = 0;
  for (let after = 0, full = true; full;) {
    const page = await db
      .select()
      .from(audit)
      .where(and(reached, gt(audit.id, after)))
      .orderBy(asc(audit.id))
      .limit(PAGE);
    const changed = page.flatMap((row) => {
      const details = detailsIn(row.details);
      const erased = eraser.fields(details, row.at.getTime());
      return erased === details ? [] : { row, details: JSON.stringify(erased) };
    });
    if (changed.length > 0)
      await change(db, async (tx) => {
        for (const { row, details } of changed) await log.rewrite(tx, row, details);
      });
    [after, full, count] = [page.at(-1)?.id ?? after, page.length === PAGE, count + changed.length];
  }
  return count;
}

/** Those of a row that was tampered with may be anything. */
function detailsIn(json: string): object {
  try {
    return { ...(JSON.parse(json) as object) };
  } catch {
    return { cut: json };
  }
}

async function eraseFromCommands({ db }: Relay, order: Order, eraser: Eraser): Promise<number> {
  const place = sql`${commands.sessionId}, ${commands.cursor}`;
  let count = 0;
  for (let last: CommandRow | undefined, full = true; full;) {
    const page = await db
      .select({ row: commands })
      .from(commands)
      .innerJoin(sessions, eq(sessions.id, commands.sessionId))
      .where(
        and(
          reachedBy(order, sessions.id, sessions.workspaceId),
          last && sql`(${place}) > (${last.sessionId}, ${last.cursor})`,
        ),
      )
      .orderBy(place)
      .limit(PAGE);
    for (const { sessionId, cursor, command, cwd, runId, startedAt } of page.map(({ row }) => row)) {
      const before = { command, cwd, runId };
      const erased = eraser.fields(before, startedAt.getTime());
      if (erased === before) continue;
      await db
        .update(commands)
        .set(erased)
        .where(and(eq(commands.sessionId, sessionId), eq(commands.cursor, cursor)));
      count++;
    }
    [last, full] = [page.at(-1)?.row, page.length === PAGE];
  }
  return count;
}
