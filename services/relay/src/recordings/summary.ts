import type { Actor, RecordingSummary } from '@ptyline/protocol';
import { and, count, eq, gte, inArray, min, sql } from 'drizzle-orm';
import { floorFor } from '../access/floor.ts';
import type { Principal } from '../access/principal.ts';
import type { Relay } from '../relay.ts';
import { commands } from '../store/recording-schema.ts';
import { audit } from '../store/schema.ts';
import { actorIn, FAILED } from './commands.ts';
import { describeRecording, type Recorded } from './directory.ts';
import { gapsOf } from './gaps.ts';

/** Whoever did one of these took part. Reading the recording afterwards is not taking part. */
const TAKING_PART = [
  ...['session.start', 'session.restart', 'session.attach', 'session.input', 'session.step', 'lease.take'],
  ...['approval.request', 'approval.reuse', 'approval.approve', 'approval.deny'],
];

export async function summarise(relay: Relay, principal: Principal, session: Recorded): Promise<RecordingSummary> {
  const { db } = relay;
  const floor = floorFor(principal, session);
  const doer = { actorId: audit.actorId, actorName: audit.actorName, actorKind: audit.actorKind };
  const acts = await db
    .select({
      ...doer,
      action: audit.action,
      rows: count(),
      bytes: sql`sum(substring(${audit.details} from '^\\{"bytes":(\\d{1,15})')::bigint)`.mapWith(Number),
    })
    .from(audit)
    .where(
      and(
        eq(audit.sessionId, session.id),
        gte(audit.id, floor.row),
        eq(audit.outcome, 'ok'),
        inArray(audit.action, TAKING_PART),
      ),
    )
    .groupBy(...Object.values(doer), audit.action)
    .orderBy(min(audit.id));
  const author = { actorId: commands.actorId, actorName: commands.actorName, actorKind: commands.actorKind };
  const ran = await db
    .select({ ...author, commands: count(), failures: sql`count(*) filter (where ${FAILED})`.mapWith(Number) })
    .from(commands)
    .where(and(eq(commands.sessionId, session.id), gte(commands.cursor, floor.cursor)))
    .groupBy(...Object.values(author));

  const actors = new Map<string, RecordingSummary['actors'][number]>();
  const tally = (actor: Actor): RecordingSummary['actors'][number] => {
    const key = `${actor.kind} ${actor.id}`;
    const known = actors.get(key) ?? { ...actor, commands: 0, failures: 0, steps: 0, typedBytes: 0 };
    return (actors.set(key, known), known);
  };
  for (const act of acts) {
    const actor = tally(actorIn(act));
    if (act.action === 'session.input') actor.typedBytes += act.bytes;
    if (act.action === 'session.step') actor.steps += act.rows;
  }
  for (const row of ran) Object.assign(tally(actorIn(row)), { commands: row.commands, failures: row.failures });
  const total = (numbers: number[]): number => numbers.reduce((sum, each) => sum + each, 0);
  const rowsOf = (...actions: string[]): number =>
    total(acts.filter(({ action }) => actions.includes(action)).map(({ rows }) => rows));
  return {
    ...describeRecording(relay, principal, session),
    actors: [...actors.values()].filter(({ kind }) => kind !== 'system'),
    commands: total(ran.map((row) => row.commands)),
    failures: total(ran.map((row) => row.failures)),
    approvals: { approved: rowsOf('approval.approve', 'approval.reuse'), denied: rowsOf('approval.deny') },
    gaps: (await gapsOf(db, session.id, floor.cursor)).length,
  };
}
