import { and, count, desc, eq, exists, gte, like, lte, sql, type SQL, type SQLWrapper } from 'drizzle-orm';
import { commands } from '../../store/recording-schema.ts';
import { sessions } from '../../store/schema.ts';
import { passages, shelves } from '../../store/search-schema.ts';
import type { Db } from '../../store/store.ts';
import { byActor } from '../commands.ts';
import type { Needle } from './folding.ts';
import { findLines } from './in-passages.ts';
import { SHELF_CHARACTERS } from './indexing.ts';
import { compareKeys, keyAfter, type Lead } from './leads.ts';
import { bytewise, type Query } from './query.ts';

/** Shelves in one listing, and full ones in one query. The first queries take fewer, since a common word needs no more. */
const SHELVES = { listed: 256, asked: 8 };
/** Passages that are read in one query, and that show how common a text's words are on some shelves. */
const PASSAGES = { first: 8, most: 16, sampled: 8 };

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
  const { db, needle } = query;
  const floors = new Map(some.map((shelf) => [shelf.recordingId, shelf.floor]));
  const ids = sql.join(
    some.map(({ id }) => sql`${id}`),
    sql`, `,
  );
  const rows = await db.transaction(async (tx) => {
    // The planner sees a small table, since the text is stored beside it, and would read all of that.
    await tx.execute(sql`set local enable_seqscan = off`);
    const shelved = sql`array[${passages.shelf}] && array[${ids}]::text[]`;
    const has = (await trigramsHelp(tx, shelved, needle))
      ? like(passages.body, needle.like)
      : holds(passages.body, needle.longest);
    return tx
      .select({ recordingId, seq, line, cursor, endCursor, endTime })
      .from(passages)
      .where(and(shelved, has, sql`(${inRange(query, passages)}) is true`));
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

/**
 * Postgres checks each passage that trigrams suggest with LIKE, which is three times as slow as `strpos`. And for a text
 * that has none, it walks its whole index.
 */
async function trigramsHelp(tx: Db, shelved: SQL, { words }: Needle): Promise<boolean> {
  if (words.length === 0) return false;
  const sample = tx.select({ body: passages.body }).from(passages).where(shelved).limit(PASSAGES.sampled).as('sample');
  const [suggested] = await tx
    .select({ count: count() })
    .from(sample)
    .where(and(...words.map((word) => holds(sample.body, word))));
  return (suggested?.count ?? 0) < PASSAGES.sampled / 2;
}

function holds(body: SQLWrapper, text: string): SQL {
  return sql`strpos(${body}, ${text}) > 0`;
}
