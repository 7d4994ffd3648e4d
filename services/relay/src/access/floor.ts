import type { Moment } from '@ptyline/recording';
import { eq, sql, type SQL } from 'drizzle-orm';
import type { Named } from '../audit/log.ts';
import { sessions } from '../store/schema.ts';
import type { Principal } from './principal.ts';

/** Where a right to read a session starts: in its log, in time, and in the audit log. */
export interface Floor extends Moment {
  row: number;
}

export const NO_FLOOR: Floor = { cursor: 0, offset: 0, time: 0, row: 0 };

/** To select a session's floor. */
export const FLOOR = {
  cursor: sessions.floorCursor,
  offset: sessions.floorOffset,
  time: sessions.floorTime,
  row: sessions.floorRow,
};

export function floorFor(
  { user, agent, guest }: Principal,
  session: { owner: Named; agentId: string | null; floor: Floor },
): Floor {
  if (guest && guest.invite.floorCursor > session.floor.cursor) {
    const { floorCursor: cursor, floorOffset: offset, createdAt } = guest.invite;
    return { cursor, offset, time: createdAt.getTime(), row: Number.MAX_SAFE_INTEGER };
  }
  return (agent ? session.agentId === agent.id : session.owner.id === user.id) ? NO_FLOOR : session.floor;
}

/** The same, for a query that joins `sessions`. */
export function floorIn({ user, agent }: Principal, part: keyof Floor): SQL<number> {
  const own = agent ? eq(sessions.agentId, agent.id) : eq(sessions.ownerId, user.id);
  return sql<number>`(case when ${own} then 0 else ${FLOOR[part]} end)`;
}
