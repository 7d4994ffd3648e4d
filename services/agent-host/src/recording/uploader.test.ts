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

test('a flood gets a turn every 5 s, and every turn once it has a quarter of the spool', async () => {
  const { turns, print } = uploading();
  await print(8, 14);
  expect(turns).toEqual([6000, 11_500, 12_600, 13_100, 13_600]);
});

test('a backlog gives way to typing, but not for good, and not when someone reads the recording', async () => {
  const { log, turns, print, flush } = uploading();
  log.typing = true;
  await print(30, 0.1);
  await print(0, 7);
  expect(turns).toEqual([6000]);
  const flushed = flush();
  await print(0, 2.5);
  await flushed;
  expect([turns.slice(1), log.read]).toEqual([[7100, 7600, 8100, 8600, 9100], 3 * MB]);
});
