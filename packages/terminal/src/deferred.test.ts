import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { DeferredText } from './deferred.ts';
import { headlessScreen, headlessTerminal } from './headless.ts';
import { Screen } from './screen.ts';

const SIZE = { cols: 10, rows: 4 };
const SCROLLBACK = 5;
const text = (bytes) => new TextDecoder().decode(bytes);

afterEach(() => vi.useRealTimers());

test('a screen that puts off plain text, and drops some, ends up as one that parses it all', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const lines = fc
    .array(fc.constantFrom('', 'a', 'a line that wraps', '漢\te\u0301\b'), { maxLength: 12, size: 'max' })
    .map((each) => each.join('\r\n'));
  const other = fc.constantFrom(
    '\n',
    '\r',
    'x\ny',
    '\x1b[44m',
    '\x1b[m',
    '\x1b[H',
    '\x1b[2;3r',
    '\x1b[r',
    '\x1b[?1049h',
    '\x1b[?1049l',
    '\x1b7',
    '\x1b8',
    '\x1b[4h',
    '\x1b[4l',
    '\x1b[?7l',
    '\x1b)0\x0e',
    '\x0f',
    'resize',
    'wait',
    'wait',
  );
  fc.assert(
    fc.property(
      fc.array(fc.oneof({ weight: 5, arbitrary: lines }, other), { maxLength: 30, size: 'max' }),
      (writes) => {
        const screens = [headlessScreen(SIZE, SCROLLBACK), new Screen(headlessTerminal(SIZE, SCROLLBACK))];
        for (const screen of screens) {
          for (const write of writes) {
            if (write === 'resize') screen.resize({ cols: 17 - screen.size.cols, rows: 7 - screen.size.rows });
            else if (write === 'wait') vi.advanceTimersByTime(101);
            else screen.write(new TextEncoder().encode(write));
          }
        }
        expect(text(screens[0].keyframe('full'))).toBe(text(screens[1].keyframe('full')));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

/** `parsed` has each text that it parsed, which took `cost` milliseconds. */
function deferring(cost = 0) {
  vi.useFakeTimers({ toFake: ['performance'] });
  const parsed = [];
  return { parsed, deferred: new DeferredText((due) => (parsed.push(due), vi.advanceTimersByTime(cost))) };
}

test.each([
  ['slow', 10, { parsed: 8990, left: 1010 }],
  ['fast', 100, { parsed: 0, left: 5100 }],
])('a %s flood of %i lines a millisecond has %o', (_, rate, expected) => {
  const { parsed, deferred } = deferring();
  const takeLines = () => parsed.splice(0).join('').split('\n').length - 1;
  for (let now = 0; now < 1000; now++, vi.advanceTimersByTime(1)) deferred.add('line\r\n'.repeat(rate), 5000);
  const early = takeLines();
  deferred.add('k', 5000);
  expect(parsed).toEqual([]);
  deferred.catchUp();
  expect({ parsed: early, left: takeLines() }).toEqual(expected);
});

test('where parsing is slow, it takes a tenth of the time', () => {
  const { parsed, deferred } = deferring(5);
  for (; performance.now() < 1100; vi.advanceTimersByTime(1)) deferred.add('line\r\n', 5000);
  expect(5 * parsed.length).toBe(100);
});

test('a line without end is parsed as it comes, since none of it could be dropped', () => {
  const { parsed, deferred } = deferring();
  for (let count = 0; count < 100; count++) deferred.add('x'.repeat(16_384), 5000);
  expect(parsed.map(({ length }) => length)).toEqual(Array(100).fill(16_384));
});
