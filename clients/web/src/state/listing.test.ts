import { PtylineError } from '@ptyline/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Listing } from './listing.svelte.ts';

test('a fetch that hangs holds up no later one, and its late answer or failure changes nothing', async () => {
  vi.useFakeTimers();
  vi.stubGlobal(
    '$state',
    Object.assign((value) => value, { raw: (value) => value }),
  );
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  const fetches = [];
  const listing = new Listing(() => new Promise((resolve, reject) => fetches.push({ resolve, reject })));
  const ask = async () => (void listing.refresh(), await vi.advanceTimersByTimeAsync(0));
  const shown = async () => (await vi.advanceTimersByTimeAsync(0), [listing.items.map(({ id }) => id), listing.error]);

  for (let times = 0; times < 3; times++) await ask();
  expect(fetches).toHaveLength(1);
  await vi.runAllTimersAsync();
  expect(fetches).toHaveLength(2);
  for (let times = 0; times < 2; times++) await ask().then(() => vi.runAllTimersAsync());

  listing.upsert({ id: 'told' });
  // A relay that is always slow must still get its answers shown.
  fetches[2].resolve([{ id: 'third' }]);
  expect(await shown()).toEqual([['third', 'told'], null]);
  fetches[0].resolve([{ id: 'first' }]);
  fetches[1].reject(new PtylineError('timeout', 'No answer.'));
  expect(await shown()).toEqual([['third', 'told'], null]);
  fetches[3].reject(new PtylineError('internal', 'It broke.'));
  expect(await shown()).toEqual([['third', 'told'], 'It broke.']);
});
