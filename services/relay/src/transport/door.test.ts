import { expect, onTestFinished, test, vi } from 'vitest';
import { Door } from './door.ts';

test('a crowd gets in a few at a time, hosts and the newest first, and nothing is done for one that has gone', async () => {
  const [door, greeted] = [new Door(), []];
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const come = (kind, name, peer = { open: true }) =>
    door.inTurn(kind, peer, () => (greeted.push(name), opened)).catch(({ code }) => code);
  const first = Array.from({ length: 32 }, () => come('client', 'first'));
  const later = [
    come('host', 'host'),
    come('client', 'old'),
    come('client', 'gone', { open: false }),
    come('client', 'new'),
  ];
  expect(greeted).toHaveLength(32);
  open('in');
  expect((await Promise.all([...first, ...later])).slice(32)).toEqual(['in', 'in', 'disconnected', 'in']);
  expect(greeted.slice(32)).toEqual(['host', 'new', 'old']);
  expect(await come('client', 'late')).toBe('in');
});

test.each([
  [0, 2000],
  [5000, 6000],
  [60_000, 30_000],
])('when crowds come for %i ms, other work waits for %i', async (crowded, expected) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const door = new Door();
  const come = (length) =>
    Promise.all(Array.from({ length }, () => door.inTurn('client', { open: true }, async () => {})));
  await come(32);
  expect(door.rush()).toBeUndefined();
  await come(33);
  const waited = door.rush().then(() => performance.now());
  for (; performance.now() < 40_000; await vi.advanceTimersByTimeAsync(1000))
    if (performance.now() < crowded) await come(33);
  expect(await waited).toBe(expected);
});
