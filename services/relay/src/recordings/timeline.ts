import {
  comparePlaces,
  PtylineError,
  readPage,
  stepSchema,
  writePage,
  type Output,
  type Parsed,
  type Place,
  type TimelineItem,
} from '@ptyline/protocol';
import { TIMELINE_ACTIONS } from '@ptyline/recording';
import { and, asc, desc, eq, gt, gte, inArray, lt, or, sql, type SQL } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import { floorFor, type Floor } from '../access/floor.ts';
import type { Principal } from '../access/principal.ts';
import { storableTime } from '../store/columns.ts';
import { commands } from '../store/recording-schema.ts';
import { audit } from '../store/schema.ts';
import type { Db } from '../store/store.ts';
import { actorIn, describeCommand } from './commands.ts';
import type { Known } from './directory.ts';
import { gapsOf } from './gaps.ts';

type Query = Omit<Parsed<'recording.timeline'>, 'recording'>;
type AuditRow = typeof audit.$inferSelect;
interface Placed extends Place {
  item: TimelineItem;
}

/** What a command opens to show. */
const INNER = ['session.input', 'session.step'];
/** In the same millisecond, what allowed a command comes before it. */
const GROUP = { audit: 'a', command: 'c', gap: 'g' };
const STREAMED_PAGE = 1000;

/** A session's commands, audit rows and gaps as one caller may see them, merged in order of time. */
export class Timeline {
  readonly #db: Db;
  readonly #session: Known;
  readonly #floor: Floor;

  constructor(db: Db, principal: Principal, session: Known) {
    this.#db = db;
    this.#session = session;
    this.#floor = floorFor(principal, session);
  }

  async page({ within, page, limit }: Query): Promise<Output<'recording.timeline'>> {
    const after = page === undefined ? undefined : readPage(page);
    const rows = await this.#rows(
      await (within === undefined ? this.#outermost() : this.#within(within)),
      after,
      limit,
    );
    const others = within === undefined ? [...(await this.#commands(after, limit)), ...(await this.#gaps(after))] : [];
    const all = [...rows, ...others].sort(comparePlaces);
    const last = all.length > limit ? all[limit - 1] : undefined;
    return { items: all.slice(0, limit).map(({ item }) => item), next: last ? writePage(last) : null };
  }

  async *items(within?: number): AsyncGenerator<TimelineItem> {
    for (let page: string | null | undefined; page !== null;) {
      const { items, next }: Output<'recording.timeline'> = await this.page({ within, page, limit: STREAMED_PAGE });
      yield* items;
      page = next;
    }
  }

  get #ownCommands(): SQL | undefined {
    return and(eq(commands.sessionId, this.#session.id), gte(commands.cursor, this.#floor.cursor));
  }

  /** After the last command, which in a program without marks is all along, typing and steps stand by themselves. */
  async #outermost(): Promise<SQL | undefined> {
    const [last] = await this.#db
      .select({ endRow: commands.endRow })
      .from(commands)
      .where(this.#ownCommands)
      .orderBy(desc(commands.cursor))
      .limit(1);
    const loose =
      last?.endRow === null ? undefined : and(inArray(audit.action, INNER), gt(audit.id, last?.endRow ?? 0));
    return or(inArray(audit.action, TIMELINE_ACTIONS), loose);
  }

  async #within(cursor: number): Promise<SQL | undefined> {
    const [command] = await this.#db
      .select()
      .from(commands)
      .where(and(this.#ownCommands, eq(commands.cursor, cursor)));
    if (!command)
      throw new PtylineError('not_found', `No command of ${this.#session.name} starts at cursor ${cursor}.`);
    const { startRow, endRow } = command;
    return and(inArray(audit.action, INNER), gt(audit.id, startRow ?? 0), endRow ? lt(audit.id, endRow) : undefined);
  }

  async #commands(after: Place | undefined, limit: number): Promise<Placed[]> {
    const { name, host, workspace } = this.#session;
    const inside = this.#db.$count(
      audit,
      and(
        eq(audit.sessionId, this.#session.id),
        sql`${audit.id} between commands.start_row and coalesce(commands.end_row, ${Number.MAX_SAFE_INTEGER})`,
        inArray(audit.action, INNER),
        eq(audit.outcome, 'ok'),
      ),
    );
    const rows = await this.#db
      .select({ row: commands, inside })
      .from(commands)
      .where(and(this.#ownCommands, laterThan(after, GROUP.command, commands.startedAt, commands.cursor)))
      .orderBy(asc(commands.startedAt), asc(commands.cursor))
      .limit(limit + 1);
    return rows.map(({ row, inside }) => {
      const command = describeCommand(row, { session: name, host: host?.name ?? null, workspace: workspace.name });
      const item = { kind: 'command' as const, at: command.startedAt, ...command, inside };
      return { time: row.startedAt.getTime(), group: GROUP.command, number: row.cursor, item };
    });
  }

  async #rows(which: SQL | undefined, after: Place | undefined, limit: number): Promise<Placed[]> {
    const own = and(eq(audit.sessionId, this.#session.id), eq(audit.outcome, 'ok'));
    const rows = await this.#db
      .select()
      .from(audit)
      .where(and(own, gte(audit.id, this.#floor.row), which, laterThan(after, GROUP.audit, audit.at, audit.id)))
      .orderBy(asc(audit.at), asc(audit.id))
      .limit(limit + 1);
    const pauses = rows.some(isApproval)
      ? await this.#db
          .select({ at: audit.at, action: audit.action })
          .from(audit)
          .where(and(own, inArray(audit.action, ['recording.pause', 'recording.resume'])))
          .orderBy(asc(audit.id))
      : [];
    return rows.map((row) => {
      const paused = pauses.findLast(({ at }) => at <= row.at)?.action === 'recording.pause';
      return { time: row.at.getTime(), group: GROUP.audit, number: row.id, item: itemOf(row, paused) };
    });
  }

  async #gaps(after: Place | undefined): Promise<Placed[]> {
    const floor = this.#floor;
    return (await gapsOf(this.#db, this.#session.id, floor.cursor))
      .map(({ cause, reason, to, ...start }): Placed => {
        const { cursor, offset, time } = start.cursor < floor.cursor ? floor : start;
        const [at, until] = [new Date(time).toISOString(), new Date(Math.max(time, to.time)).toISOString()];
        const item = { kind: 'gap' as const, at, until, cursor, cause, reason, bytes: to.offset - offset };
        return { time, group: GROUP.gap, number: cursor, item };
      })
      .filter((gap) => !after || comparePlaces(gap, after) > 0);
  }
}

function laterThan(place: Place | undefined, group: string, time: PgColumn, number: PgColumn): SQL | undefined {
  if (!place) return undefined;
  const at = storableTime(place.time);
  if (group === place.group) return sql`(${time}, ${number}) > (${at.toISOString()}, ${place.number})`;
  return group > place.group ? gte(time, at) : gt(time, at);
}

function isApproval({ action }: AuditRow): boolean {
  return action.startsWith('approval.');
}

function itemOf(row: AuditRow, paused: boolean): TimelineItem {
  const { cursor: given, ...details } = JSON.parse(row.details) as Record<string, unknown>;
  const [at, actor, cursor] = [row.at.toISOString(), actorIn(row), Number.isSafeInteger(given) ? Number(given) : null];
  const step = row.action === 'session.step' && stepSchema.safeParse(details).data;
  if (step) return { kind: 'step', at, cursor, actor, step };
  if (row.action === 'session.input') {
    // The row is written when the typing ends, so only its time says where it began.
    const since = new Date(Math.min(row.at.getTime(), Date.parse(String(details.since)) || Infinity)).toISOString();
    return { kind: 'typing', at: since, until: at, cursor: null, actor, bytes: Number(details.bytes) || 0 };
  }
  // The audit log has what was approved during a pause. A recording does not.
  const shown = paused && isApproval(row) ? { agent: details.agent, withheld: true } : details;
  return { kind: 'event', at, cursor, actor, action: row.action, details: shown };
}
