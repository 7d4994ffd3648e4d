import fc from 'fast-check';
import { expect, test } from 'vitest';
import { piece } from '../../../../tests/support/output-pieces.ts';
import { headlessScreen, headlessTerminal } from '../headless.ts';
import { Screen } from '../screen.ts';
import { coreOf } from './core.ts';

const SIZE = { cols: 12, rows: 4 };
const bytes = (text) => new TextEncoder().encode(text);

test('a packed screen is the same as another, through output, resizes and erasures', () => {
  const size = fc.record({ cols: fc.integer({ min: 2, max: 20 }), rows: fc.integer({ min: 1, max: 9 }) });
  const scrolling = fc.constantFrom('\r\n', '\r\n\n\n\n', '\x1b[3J', '漢字😀\r\n', '\x1b[38;2;255;0;1;4:3ma\r\n');
  const step = fc.oneof({ weight: 8, arbitrary: piece }, { weight: 6, arbitrary: scrolling }, size, fc.constant(null));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
      const [packed, plain] = [true, false].map((each) => {
        const screen = headlessScreen(SIZE, 6, { packed: each });
        for (const next of steps) {
          if (next === null) screen.rows.conceal((lines) => lines.map((line) => line.replace(/[a-f]/g, '*')));
          else if (next.cols) screen.resize(next);
          else screen.write(bytes(next));
        }
        return [new TextDecoder().decode(screen.keyframe('full')), screen.read(100, true)];
      });
      expect(packed).toEqual(plain);
    }),
    { seed: 1, numRuns: Number(process.env.RUNS ?? 500) },
  );
});

test('on a screen of one row, a wide character that wraps clears the cell that it did not fit', () => {
  const screen = headlessScreen({ cols: 10, rows: 1 }, 6, { packed: true });
  screen.write(bytes('123456789X\r123456789漢'));
  expect(screen.read(1).map(({ text }) => text)).toEqual(['123456789', '漢']);
});

test('plain scrollback takes one character a cell, after a resize and an erasure too', () => {
  const terminal = headlessTerminal({ cols: 80, rows: 24 }, 100);
  const screen = new Screen(terminal, { unseen: true, packed: true });
  const kept = () => {
    const { lines } = coreOf(terminal).buffers.normal;
    const rows = Array.from({ length: screen.history }, (_, index) => lines.get(index));
    return rows.reduce((sum, row) => sum + row._data.byteLength + row._cache.length, 0);
  };
  screen.write(bytes('a line of a log\r\n'.repeat(300)));
  expect(kept()).toBe(99 * 80 + 12 * 80);
  screen.resize({ cols: 120, rows: 24 });
  screen.rows.conceal((lines) => lines.map((line) => line.replace('log', '***')));
  expect(kept()).toBe(100 * 120);
  expect(screen.read(100)[0].text).toBe('a line of a ***');
});
