import { afterEach, expect, test, vi } from 'vitest';
import { Peer } from './peer.ts';

afterEach(() => vi.useRealTimers());

test('a link holds for three minutes when the timers of one end do not run, as in a hidden tab', async () => {
  const ends = [new EventTarget(), new EventTarget()];
  const [near, far] = ends.map((end, index) =>
    Object.assign(end, {
      bufferedAmount: 0,
      close() {},
      send: (data) =>
        Promise.resolve().then(() => ends[1 - index].dispatchEvent(new MessageEvent('message', { data }))),
    }),
  );
  // Its timers are real, so they stand still while the relay's are moved on.
  const tab = new Peer(near, { closed() {} });
  vi.useFakeTimers();
  const relay = new Peer(far, { closed() {} });
  await vi.advanceTimersByTimeAsync(180_000);
  expect([tab.open, relay.open]).toEqual([true, true]);
  relay.close();
  vi.useRealTimers();
  tab.close();
});
