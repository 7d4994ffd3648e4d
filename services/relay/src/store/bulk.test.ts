import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Bulk } from './bulk.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

/** When each of three transactions of 100 ms begins, with other queries at the given times. */
async function starts(queries, fail = false) {
  const bulk = new Bulk();
  const began = [];
  for (const at of queries) setTimeout(() => bulk.asked(), at);
  const transaction = async () => {
    bulk.asked();
    began.push(Date.now());
    await new Promise((resolve) => setTimeout(resolve, 100));
    if (fail) throw new Error('refused');
  };
  const done = Promise.allSettled([1, 2, 3].map(() => bulk.run(transaction)));
  await vi.runAllTimersAsync();
  await done;
  return began;
}

test('bulk writes that hold nobody up follow each other at once, also after a failure', async () => {
  expect(await starts([], true)).toEqual([0, 100, 200]);
});

test("a call's later queries all go before the next bulk write", async () => {
  expect(await starts([50, 120, 260, 380])).toEqual([0, 550, 650]);
});

test('constant calls do not starve them', async () => {
  expect(await starts(Array.from({ length: 500 }, (_, count) => 5 + count * 10))).toEqual([0, 1600, 3200]);
});
