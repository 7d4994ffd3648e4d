import { PtylineError } from './errors.ts';

/** An item's place in a list that is ordered by time, then by group, then by number. */
export interface Place {
  time: number;
  group: string;
  number: number;
}

export function comparePlaces(a: Place, b: Place): number {
  return a.time - b.time || (a.group === b.group ? a.number - b.number : a.group < b.group ? -1 : 1);
}

/** The `next` of a page that ends at this place. */
export function writePage({ time, group, number }: Place): string {
  return `${time}.${group}.${number}`;
}

export function readPage(page: string): Place {
  const [, time, group, number] = /^(\d{1,15})\.([\w-]+)\.(\d{1,15})$/.exec(page) ?? [];
  if (!group) throw new PtylineError('invalid_input', 'Bad page: it must be the "next" of the page before.');
  return { time: Number(time), group, number: Number(number) };
}
