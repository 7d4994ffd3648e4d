import { afterEach, expect, test, vi } from 'vitest';
import { Courtesy } from './courtesy.ts';
import { Credit } from './credit.ts';

afterEach(() => vi.useRealTimers());

test('a flood is read at 1 MB/s while a person types in another session, and freely before and after', () => {
  vi.useFakeTimers();
  const courtesy = new Courtesy();
  let [now, granted, parsed] = [0, 0, 0];
  const credit = new Credit({
    ...{ parsed: () => parsed, paced: () => null, grant: (cursor) => (granted = cursor) },
    givesWay: () => courtesy.isOwedBy('flood', now),
  });
  credit.hold(false);
  const megabytesInASecond = (typedIn?) => {
    if (typedIn) courtesy.typed(typedIn, now);
    const before = parsed;
    for (const end = now + 1000; now < end; now++) {
      parsed = granted;
      credit.renew();
      vi.advanceTimersByTime(1);
    }
    return Math.round((parsed - before) / 1e6);
  };
  expect(['flood', 'other', undefined].map(megabytesInASecond)).toEqual([33, 1, 33]);
  credit.hold(true);
  credit.renew();
  expect(granted).toBe(0);
});
