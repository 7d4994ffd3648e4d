import type { Actor } from './schemas.ts';

const HOUR = 3_600_000;

export const SHARING = {
  defaultTtl: 8 * HOUR,
  longestTtl: 30 * 24 * HOUR,
  nameLength: 40,
  linksPerSession: 100,
  guestsPerLink: 1000,
  /** Half of a session's views, so that guests cannot keep its own people out. */
  guestViews: 500,
  joinsPerMinute: 300,
} as const;

const MARK = ' (guest)';

/** A guest's name is their own word, so text that has no other way to say so carries a mark. */
export function labelOf({ name, kind }: Pick<Actor, 'name'> & { kind: string }): string {
  return kind === 'guest' ? unmarked(name) + MARK : name;
}

export function unmarked(name: string): string {
  return name.endsWith(MARK) ? name.slice(0, -MARK.length) : name;
}
