import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { hedged, looksExpired, probe, PROBE_HEAD_START } from './waking.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const never = () => new Promise<never>(() => undefined);
const after = (ms: number) => () => new Promise<void>((resolve) => setTimeout(resolve, ms));

test.each([
  ['answers at once is left alone', after(50), never, { dials: 0, closed: false }],
  ['is slow, and still the faster, is kept', after(500), after(900), { dials: 1, closed: false }],
  ['is dead gives way to the new one', never, after(100), { dials: 1, closed: true }],
  ['is dead is closed though no other opens', never, never, { dials: 1, closed: true }],
])('a link that %s', async (_what, ping, dial, expected) => {
  const seen = { dials: 0, closed: false };
  const peer = { ping, close: () => (seen.closed = true) };
  void probe(peer as never, () => (seen.dials++, dial()), new AbortController().signal);
  await vi.advanceTimersByTimeAsync(5000);
  expect(seen).toEqual(expected);
});

test('a request that hangs is made again, until one is answered', async () => {
  const ask = vi.fn().mockImplementationOnce(never).mockImplementationOnce(never).mockResolvedValue('token');
  const answer = hedged(ask);
  await vi.advanceTimersByTimeAsync(10 * PROBE_HEAD_START);
  expect([await answer, ask.mock.calls.length]).toEqual(['token', 3]);
});

test('only a token that states a past expiry looks expired', () => {
  const token = (claims: object) => `head.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.signature`;
  const now = Date.now() / 1000;
  const tokens = [token({ exp: now - 1 }), token({ exp: now + 60 }), token({}), 'opaque', undefined];
  expect(tokens.map(looksExpired)).toEqual([true, false, false, false, false]);
});
