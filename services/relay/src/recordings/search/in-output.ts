import { and, between, desc, eq, exists, gt, gte, like, lte, sql, type SQL } from 'drizzle-orm';
import { commands } from '../../store/recording-schema.ts';
import { sessions } from '../../store/schema.ts';
import { passages, shelves } from '../../store/search-schema.ts';
import { actorIn, type CommandRow } from '../commands.ts';
import { fold } from './folding.ts';
import { SHELF_CHARACTERS } from './indexing.ts';
import { keyAfter, type Finding, type Lead } from './leads.ts';
import { matchesIn, type Match } from './passage.ts';
import { byActor, bytewise, shownCommands, type Query } from './query.ts';

/** Shelves in one listing, and full ones in one query. The first queries take fewer, since a common word needs no more. */
const SHELVES = { listed: 256, asked: 8 };
/** A chunk has fewer lines than this. */
const RANKS = 2 ** 18;

type Shelf = typeof shelves.$inferSelect & { floor: number };
type Located = Pick<typeof passages.$inferSelect, 'recordingId' | 'seq' | 'line' | 'cursor' | 'endCursor'>;

/** The lines that have the text. Shelves lead to passages, and those to lines. */
export function inOutput(query: Query): Lead {
  return { key: query.from, follow: () => listShelves(query) };
}

function keyOf({ endTime, recordingId, endCursor }: Pick<Shelf, 'endTime' | 'recordingId' | 'endCursor'>): Lead['key'] {
  return keyAfter(endTime, recordingId, endCursor);
}

function inRange({ since, until, from }: Query, table: typeof shelves | typeof passages): SQL | undefined {
  return and(
    gte(table.endTime, since),
    lte(table.time, until),
    sql`(${table.time}, ${bytewise(table.recordingId)}, ${table.cursor}) <= (${from.time}, ${from.group}, ${from.number})`,
  );
}

async function listShelves(query: Query, after?: Shelf): Promise<Lead[]> {
  const { db, actor, floor } = query;
  const order = [shelves.endTime, bytewise(shelves.recordingId), shelves.endCursor, shelves.number];
  const ranThere = and(
    eq(commands.sessionId, shelves.recordingId),
    lte(commands.cursor, shelves.endCursor),
    sql`coalesce(${commands.endCursor} >= ${shelves.cursor}, true)`,
  );
  const rows = await db
    .select({ shelf: shelves, floor: sql`${floor}`.mapWith(Number) })
    .from(shelves)
    .innerJoin(sessions, eq(sessions.id, shelves.recordingId))
    .where(
      and(
        query.sessions,
        gte(shelves.endCursor, floor),
        inRange(query, shelves),
        actor === undefined
          ? undefined
          : exists(
              db
                .select()
                .from(commands)
                .where(and(ranThere, byActor(actor))),
            ),
        after &&
          sql`(${sql.join(order, sql`, `)}) < (${after.endTime}, ${after.recordingId}, ${after.endCursor}, ${after.number})`,
      ),
    )
    .orderBy(...order.map((part) => desc(part)))
    .limit(SHELVES.listed);

  const listed = rows.map((row) => ({ ...row.shelf, floor: row.floor }));
  const leads: Lead[] = [];
  let [group, room]: [Shelf[], number] = [[], 0];
  for (const shelf of listed) {
    if (room <= 0) {
      const some: Shelf[] = (group = []);
      room = SHELF_CHARACTERS * (after ? SHELVES.asked : Math.min(SHELVES.asked, 2 ** leads.length));
      leads.push({ key: keyOf(shelf), follow: () => findPassages(query, some) });
    }
    group.push(shelf);
    room -= shelf.characters;
  }
  const last = listed[SHELVES.listed - 1];
  return last ? [...leads, { key: keyOf(last), follow: () => listShelves(query, last) }] : leads;
}

async function findPassages(query: Query, some: Shelf[]): Promise<Lead[]> {
  const { recordingId, seq, line, cursor, endCursor, endTime } = passages;
  const floors = new Map(some.map((shelf) => [shelf.recordingId, shelf.floor]));
  const ids = sql.join(
    some.map(({ id }) => sql`${id}`),
    sql`, `,
  );
  const rows = await query.db.transaction(async (tx) => {
    // The planner sees a small table, since the text is stored beside it, and would read all of that.
    await tx.execute(sql`set local enable_seqscan = off`);
    return tx
      .select({ recordingId, seq, line, cursor, endCursor, endTime })
      .from(passages)
      .where(
        and(
          sql`array[${passages.shelf}] && array[${ids}]::text[]`,
          like(passages.body, query.needle.like),
          sql`(${inRange(query, passages)}) is true`,
        ),
      );
  });
  return rows.map((row) => ({
    key: keyOf(row),
    follow: () => findLines(query, row, floors.get(row.recordingId) ?? Infinity),
  }));
}

async function findLines(query: Query, at: Located, floor: number): Promise<Finding[]> {
  const { db, needle, actor, since, until } = query;
  if (at.endCursor <= floor) return [];
  const around = await commandsAround(query, at, floor);
  if (actor !== undefined && !around.some(({ wanted }) => wanted)) return [];
  const [passage] = await db
    .select({ body: passages.body, layout: passages.layout })
    .from(passages)
    .where(and(eq(passages.recordingId, at.recordingId), eq(passages.seq, at.seq), eq(passages.line, at.line)));
  return (passage ? matchesIn(passage, needle, floor) : []).flatMap((match): Finding[] => {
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
  });
}

/** In order: the last command before a passage, those within it, and the first after it. */
async function commandsAround(
  { db, actor }: Query,
  { recordingId, cursor, endCursor }: Located,
  floor: number,
): Promise<{ row: CommandRow; shown: boolean; wanted: boolean }[]> {
  const own = eq(commands.sessionId, recordingId);
  const first = sql`(select coalesce(max(cursor), 0) from ${commands} where ${own} and cursor < ${cursor})`;
  const last = sql`(select coalesce(min(cursor), ${endCursor}) from ${commands} where ${and(own, gt(commands.cursor, endCursor))})`;
  const shown = sql<boolean>`${shownCommands(floor)}`;
  return db
    .select({
      row: commands,
      shown,
      wanted: actor === undefined ? shown : sql<boolean>`${shown} and ${byActor(actor)}`,
    })
    .from(commands)
    .where(and(own, between(commands.cursor, first, last)))
    .orderBy(commands.cursor);
}

/** A line before a command shows it being typed. The command itself is the better hit. */
function echoes({ needle }: Query, { line }: Match, { command }: CommandRow): boolean {
  const shown = line.replace(/^…|…$/g, '');
  return command
    .normalize()
    .split('\n')
    .some((typed) => needle.find(fold(typed)) && (shown.includes(typed.trim()) || shown !== line));
}
