import fc from 'fast-check';
import { expect, test } from 'vitest';
import { headlessScreen, headlessTerminal } from './headless.ts';
import { Screen } from './screen.ts';

const SIZE = { cols: 10, rows: 4 };
const SCROLLBACK = 5;
const text = (bytes) => new TextDecoder().decode(bytes);

test('a screen that puts off plain text, and drops some, ends up as one that parses it all', () => {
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
  );
  fc.assert(
    fc.property(
      fc.array(fc.oneof({ weight: 5, arbitrary: lines }, other), { maxLength: 30, size: 'max' }),
      (writes) => {
        const screens = [headlessScreen(SIZE, SCROLLBACK), new Screen(headlessTerminal(SIZE, SCROLLBACK))];
        for (const screen of screens) {
          for (const write of writes) {
            if (write === 'resize') screen.resize({ cols: 17 - screen.size.cols, rows: 7 - screen.size.rows });
            else screen.write(new TextEncoder().encode(write));
          }
        }
        expect(text(screens[0].keyframe('full'))).toBe(text(screens[1].keyframe('full')));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});
