import pino from 'pino';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Uploader } from './uploader.ts';

const MB = 1_000_000;
/** What one turn takes in, and how long it lasts. */
const TURN = { bytes: MB / 2, ms: 500 };

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => vi.useRealTimers());

/** One session, with a spool of 400 MB. `turns` has the time at which each began. */
function uploading() {
  const [log, turns] = [{ end: 0, read: 0, typing: false }, []];
  const spool = {
    get backlog() {
      return log.end - log.read;
    },
    source: { tip: () => ({ cursor: log.end }), exit: () => null },
    job: () => ({ end: log.end }),
    advance: (_job, { read }) => ((log.read = read), true),
  };
  const run = async ({ end }) => {
    turns.push(performance.now());
    await new Promise((resolve) => setTimeout(resolve, TURN.ms));
    const read = Math.min(end, log.read + TURN.bytes);
    return { read, committed: read, more: read < end };
  };
  const logger = pino({ enabled: false });
  const uploader = new Uploader({ thread: { run }, spoolBytes: 400 * MB, typing: () => log.typing, logger });
  uploader.follow(spool);
  const print = async (megabytesASecond, seconds) => {
    for (let tenth = 0; tenth < 10 * seconds; tenth++) {
      log.end += (megabytesASecond * MB) / 10;
      if (megabytesASecond > 0) spool.grew();
      await vi.advanceTimersByTimeAsync(100);
    }
  };
  return { log, turns, print, flush: () => uploader.flush(spool, true, () => {}, undefined) };
}

test('ordinary output goes after a second and then every 5 s, whoever types', async () => {
  const { log, turns, print } = uploading();
  log.typing = true;
  await print(0.05, 13);
  expect(turns).toEqual([1000, 6500, 12_000]);
});

test('a burst is recorded once it is over', async () => {
  const { turns, print } = uploading();
  await print(20, 2);
  await print(0, 2);
  expect(turns).toEqual([2500, 3000, 3500, 4000]);
});

test('so is one that begins shortly before a turn is due', async () => {
  const { turns, print } = uploading();
  await print(0.05, 6);
  await print(20, 2);
  await print(0, 1);
  expect(turns).toEqual([1000, 8500, 9000]);
});

test.each([
  [3, 17, [16_000, 16_500, 17_000]],
  [8, 14, [12_500, 13_000, 13_500, 14_000]],
])('a flood of %i MB/s waits for 15 s, or until it has a quarter of the spool', async (rate, seconds, expected) => {
  const { turns, print } = uploading();
  await print(rate, seconds);
  expect(turns).toEqual(expected);
});

test('typing that never ends makes each backlog 15 s later', async () => {
  const { log, turns, print } = uploading();
  log.typing = true;
  for (const began of [0, 30_000]) {
    await print(30, 0.1);
    await print(0, 29.9);
    expect(turns.splice(0).map((at) => at - began)).toEqual([16_000, 16_500, 17_000, 17_500, 18_000, 18_500]);
  }
});

test('a backlog does not wait when someone reads the recording', async () => {
  const { log, turns, print, flush } = uploading();
  log.typing = true;
  await print(20, 0.1);
  await print(0, 3);
  const flushed = flush();
  await print(0, 2);
  await flushed;
  expect([turns, log.read]).toEqual([[3100, 3600, 4100, 4600], 2 * MB]);
});
