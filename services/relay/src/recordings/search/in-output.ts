import { and, desc, eq, exists, gte, like, lte, sql, type SQL } from 'drizzle-orm';
import { commands } from '../../store/recording-schema.ts';
import { sessions } from '../../store/schema.ts';
import { passages, shelves } from '../../store/search-schema.ts';
import { findLines } from './in-passages.ts';
import { SHELF_CHARACTERS } from './indexing.ts';
import { compareKeys, keyAfter, type Lead } from './leads.ts';
import { byActor, bytewise, type Query } from './query.ts';

/** Shelves in one listing, and full ones in one query. The first queries take fewer, since a common word needs no more. */
const SHELVES = { listed: 256, asked: 8 };
/** Passages that are read in one query. */
const PASSAGES = { first: 8, most: 16 };

type Shelf = typeof shelves.$inferSelect & { floor: number };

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
  const found = rows.map((row) => ({ ...row, floor: floors.get(row.recordingId) ?? Infinity }));
  const readable = found
    .filter(({ endCursor, floor }) => endCursor > floor)
    .sort((a, b) => compareKeys(keyOf(b), keyOf(a)));
  const leads: Lead[] = [];
  for (let first; (first = readable[0]);) {
    const batch = readable.splice(0, leads.length === 0 ? PASSAGES.first : PASSAGES.most);
    leads.push({ key: keyOf(first), follow: () => findLines(query, batch) });
  }
  return leads;
}
