import { expect, test } from 'vitest';
import { speed, start } from './start.ts';

test('a start is an offset, a clock or a date', () => {
  expect(['90', '90s', '1m30s', '1:30', '0:01:30', ' 1:30.0 '].map(start)).toEqual(Array(6).fill({ offset: 90_000 }));
  expect(start('2026-01-31T14:00Z')).toEqual({ time: Date.UTC(2026, 0, 31, 14) });
  expect(start('2026-01-31 14:00')).toEqual({ time: new Date(2026, 0, 31, 14).getTime() });
  for (const text of ['', 'soon', '1:75', '-5', '2026-13-01']) expect(() => start(text), text).toThrow(/such as/);
});

test('a speed is a positive number', () => {
  expect(['2', '2x', '.5'].map(speed)).toEqual([2, 2, 0.5]);
  for (const text of ['', '0', '-1', 'fast', 'Infinity']) expect(() => speed(text), text).toThrow(/such as/);
});
