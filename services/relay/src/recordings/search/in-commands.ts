import { and, desc, eq, gte, lt, lte, not, sql } from 'drizzle-orm';
import { storableTime } from '../../store/columns.ts';
import { commands, recordings } from '../../store/recording-schema.ts';
import { sessions } from '../../store/schema.ts';
import { actorIn, byActor } from '../commands.ts';
import { excerpt, fold } from './folding.ts';
import { LATEST, type Finding, type Key, type Lead } from './leads.ts';
import { bytewise, type Query } from './query.ts';

/** One query looks at about this many commands, and gives at most this many. */
const STEP = { looked: 20_000, given: 200 };

/** The commands that have the text, from a key back. */
export function inCommands(query: Query, key: Key = query.from): Lead {
  return { key, follow: () => findCommands(query, key) };
}

async function findCommands(query: Query, from: Key): Promise<(Lead | Finding)[]> {
  const { db, needle, actor, since, until } = query;
  const latest = storableTime(Math.min(from.time, until));
  const started = gte(commands.startedAt, storableTime(since));
  const [oldest] = await db
    .select({ at: commands.startedAt })
    .from(commands)
    .where(and(started, lt(commands.startedAt, latest)))
    .orderBy(desc(commands.startedAt))
    .offset(STEP.looked)
    .limit(1);
  const order = [commands.startedAt, bytewise(commands.sessionId), commands.cursor];
  const rows = await db
    .select({ row: commands })
    .from(commands)
    .innerJoin(sessions, eq(sessions.id, commands.sessionId))
    .innerJoin(recordings, eq(recordings.id, sessions.id))
    .where(
      and(
        query.sessions,
        not(commands.withheld),
        gte(commands.cursor, query.floor),
        actor === undefined ? undefined : byActor(actor),
        oldest ? gte(commands.startedAt, oldest.at) : started,
        lte(commands.startedAt, latest),
        sql`(${sql.join(order, sql`, `)}) <= (${storableTime(from.time).toISOString()}, ${from.group}, ${from.number})`,
        sql`${commands.command} ~* ${needle.typed}`,
      ),
    )
    .orderBy(...order.map((part) => desc(part)))
    .limit(STEP.given + 1);

  const found = rows.flatMap(({ row }, index): (Lead | Finding)[] => {
    const { sessionId, cursor, offset, startedAt, command } = row;
    const key = { time: startedAt.getTime(), group: sessionId, number: cursor, rank: 0 };
    if (index === STEP.given) return [inCommands(query, key)];
    const match = needle.find(fold(command.normalize()));
    if (!match) return [];
    const [line, at] = [excerpt(command.normalize(), match), startedAt.toISOString()];
    return [{ key, hit: { kind: 'command', sessionId, line, at, offset, cursor, command, actor: actorIn(row) } }];
  });
  if (oldest && rows.length <= STEP.given) found.push(inCommands(query, { ...LATEST, time: oldest.at.getTime() - 1 }));
  return found;
}
