import { comparePlaces, readPage, writePage, type Hit, type Place } from '@ptyline/protocol';

/** A place in the order of hits: its time, its recording and its cursor, and a rank among those that share all three. */
export interface Key extends Place {
  rank: number;
}

export interface Finding {
  key: Key;
  hit: Omit<Hit, 'session' | 'host' | 'workspace'>;
}

/** Somewhere that may have hits, none of them later than its key. Following it takes a few short queries. */
export interface Lead {
  key: Key;
  follow(): Promise<(Lead | Finding)[]>;
}

const MOST = 999_999_999_999_999;
export const LATEST: Key = { time: MOST, group: 'z', number: MOST, rank: MOST };

export function keyAfter(time: number, recordingId: string, cursor: number): Key {
  return { time, group: recordingId, number: cursor, rank: MOST };
}

export function compareKeys(a: Key, b: Key): number {
  return comparePlaces(a, b) || a.rank - b.rank;
}

export function writeKey(key: Key): string {
  return `${key.rank}.${writePage(key)}`;
}

export function readKey(page: string): Key {
  const [, rank, place = ''] = /^(\d{1,15})\.(.*)$/.exec(page) ?? [];
  return { ...readPage(place), rank: Number(rank) };
}

/**
 * The newest findings that are not later than `from`, and where to go on. It always follows the latest lead, and so only
 * those that the page needs. Once `tired`, it stops as soon as the next page would start further on.
 */
export async function newest(
  leads: Lead[],
  from: Key,
  limit: number,
  tired: () => boolean,
): Promise<{ findings: Finding[]; next: Key | null }> {
  const byKey = (a: { key: Key }, b: { key: Key }): number => compareKeys(a.key, b.key);
  let waiting: (Lead | Finding)[] = leads.toSorted(byKey);
  const findings: Finding[] = [];
  for (let latest; (latest = waiting.pop());) {
    const stop = 'hit' in latest ? findings.length === limit : tired() && compareKeys(latest.key, from) < 0;
    if (stop) return { findings, next: latest.key };
    if ('hit' in latest) findings.push(latest);
    else {
      const more = (await latest.follow()).filter((each) => 'follow' in each || compareKeys(each.key, from) <= 0);
      waiting = waiting.concat(more).sort(byKey);
    }
  }
  return { findings, next: null };
}
