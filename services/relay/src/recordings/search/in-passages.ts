import { and, between, eq, gt, or, sql } from 'drizzle-orm';
import { commands } from '../../store/recording-schema.ts';
import { passages } from '../../store/search-schema.ts';
import { actorIn, byActor, type CommandRow } from '../commands.ts';
import { fold } from './folding.ts';
import type { Finding } from './leads.ts';
import { matchesIn, type Match } from './passage.ts';
import type { Query } from './query.ts';

/** A chunk has fewer lines than this. */
const RANKS = 2 ** 18;

/** A passage that may have the text, and the reader's floor in its recording. */
type Located = Pick<typeof passages.$inferSelect, 'recordingId' | 'seq' | 'line' | 'cursor' | 'endCursor'> & {
  floor: number;
};

interface Nearby {
  row: CommandRow;
  /** The reader may see it. */
  shown: boolean;
  /** They may, and it is by the author that they asked for. */
  wanted: boolean;
}

/** The lines in some passages that have the text, each with the command that it came from. */
export async function findLines(query: Query, batch: Located[]): Promise<Finding[]> {
  const { db, needle, actor } = query;
  const nearby = await commandsAround(query, batch);
  const useful = batch
    .map((at) => ({ at, around: nearby.filter(({ row }) => row.sessionId === at.recordingId) }))
    .filter(({ around }) => actor === undefined || around.some(({ wanted }) => wanted));
  if (useful.length === 0) return [];
  const { recordingId, seq, line, body, layout } = passages;
  const rows = await db
    .select({ recordingId, seq, line, body, layout })
    .from(passages)
    .where(or(...useful.map(({ at }) => and(eq(recordingId, at.recordingId), eq(seq, at.seq), eq(line, at.line)))));
  return useful.flatMap(({ at, around }) => {
    const passage = rows.find(
      (row) => row.recordingId === at.recordingId && row.seq === at.seq && row.line === at.line,
    );
    return passage ? matchesIn(passage, needle, at.floor).flatMap((match) => findingOf(query, at, match, around)) : [];
  });
}

function findingOf(query: Query, at: Located, match: Match, around: Nearby[]): Finding[] {
  const { actor, since, until } = query;
  const { cursor, offset, time } = match.moment;
  const before = around.findLastIndex(({ row }) => row.cursor < cursor);
  const source = cursor <= (around[before]?.row.endCursor ?? Infinity) ? around[before] : undefined;
  const next = around[before + 1];
  if (time < since || time > until || (actor !== undefined && !source?.wanted)) return [];
  if (!source && next?.shown && echoes(query, match, next.row)) return [];
  const from = source?.shown ? source.row : undefined;
  return [
    {
      key: { time, group: at.recordingId, number: cursor, rank: 1 + at.seq * RANKS + at.line + match.index },
      hit: {
        ...{ kind: 'output', sessionId: at.recordingId, line: match.line, at: new Date(time).toISOString() },
        ...{ offset, cursor, command: from?.command ?? null, actor: from ? actorIn(from) : null },
      },
    },
  ];
}

/** In order: the last command before each passage, those within it, and the first after it. */
async function commandsAround({ db, actor }: Query, batch: Located[]): Promise<Nearby[]> {
  const stretches = batch.map(({ recordingId, cursor, endCursor }) => {
    const own = eq(commands.sessionId, recordingId);
    const first = sql`(select coalesce(max(cursor), 0) from ${commands} where ${own} and cursor < ${cursor})`;
    const last = sql`(select coalesce(min(cursor), ${endCursor}) from ${commands} where ${and(own, gt(commands.cursor, endCursor))})`;
    return and(own, between(commands.cursor, first, last));
  });
  const rows = await db
    .select({ row: commands, theirs: actor === undefined ? sql<boolean>`true` : sql<boolean>`${byActor(actor)}` })
    .from(commands)
    .where(or(...stretches))
    .orderBy(commands.cursor);
  const floors = new Map(batch.map(({ recordingId, floor }) => [recordingId, floor]));
  return rows.map(({ row, theirs }) => {
    const shown = !row.withheld && row.cursor >= (floors.get(row.sessionId) ?? Infinity);
    return { row, shown, wanted: shown && theirs };
  });
}

/** A line before a command shows it being typed. The command itself is the better hit. */
function echoes({ needle }: Query, { line }: Match, { command }: CommandRow): boolean {
  const shown = line.replace(/^…|…$/g, '');
  return command
    .normalize()
    .split('\n')
    .some((typed) => needle.find(fold(typed)) && (shown.includes(typed.trim()) || shown !== line));
}
