import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LogReader } from './reader.ts';
import { jsonOf } from './records.ts';
import { segmentPath } from './segments.ts';
import { LogWriter } from './writer.ts';

let directory, writer, reader, first;
beforeEach(() => {
  vi.useFakeTimers();
  directory = mkdtempSync(join(tmpdir(), 'ptyline-log-'));
  writer = new LogWriter({ directory, spoolBytes: Infinity, changed: () => {} });
  reader = new LogReader(directory);
  first = segmentPath(directory, { cursor: 0, offset: 0 });
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(directory, { recursive: true });
});

const append = (type, data) => writer.append(type, Buffer.from(typeof data === 'string' ? data : JSON.stringify(data)));

test('offsets count output alone, and a cursor may fall inside a record', () => {
  append('output', 'abc');
  append('resize', { cols: 9, rows: 3 });
  append('text', 'note');
  append('output', 'def');
  expect(reader.output(1, 5)).toEqual({ offset: 1, data: Buffer.from('bcde') });
  expect(reader.items(2)).toEqual([
    { type: 'output', cursor: 2, data: Buffer.from('c') },
    { type: 'resize', cursor: 3, cols: 9, rows: 3 },
    { type: 'output', cursor: 4, data: Buffer.from('notedef') },
  ]);
});

test('cut or changed at any byte, a log gives its whole records before that and nothing false', () => {
  const ends = ['one', 'two', 'three'].map((text) => (append('output', text), readFileSync(first).length));
  const whole = readFileSync(first);
  for (let at = 0; at < whole.length; at++) {
    const changed = Buffer.from(whole);
    changed[at] ^= 0x40;
    for (const bytes of [whole.subarray(0, at), changed]) {
      writeFileSync(first, bytes);
      expect([...reader.records('cursor', 0)].map(({ data }) => String(data))).toEqual(
        ['one', 'two', 'three'].filter((_, index) => ends[index] <= at),
      );
    }
  }
});

test('what the disk refuses becomes a gap with its reason and size, and the newest output is stored later', () => {
  // Only Linux has a device that is always full. Elsewhere the file cannot be made.
  const full = process.platform === 'linux';
  symlinkSync(full ? '/dev/full' : join(directory, 'missing/log'), first);
  append('resize', { cols: 9, rows: 3 });
  for (let index = 0; index < 20; index++) append('output', 'x'.repeat(50_000));
  const { problem } = writer;
  expect(problem).toMatch(full ? 'the disk is full' : 'ENOENT');
  rmSync(first);
  vi.runOnlyPendingTimers();
  const [gap, ...rest] = reader.records('cursor', 0);
  expect([writer.problem, gap.type, jsonOf(gap), rest.length]).toEqual([
    null,
    'gap',
    { cursor: 500_001, offset: 500_000, cols: 9, rows: 3, reason: problem },
    10,
  ]);
  expect(reader.items(5)).toEqual([]);
  expect(reader.output(0, 1_000_000).offset).toBe(500_000);
});

test('the tail gives way when tiny records make it fill the spool, but never what follows the checkpoint', () => {
  for (let index = 0; index < 150_000; index++) append('output', 'x');
  const kept = () => reader.output(0, 150_000).offset;
  reader.trim(100_000, 2 ** 21, Infinity);
  expect(kept()).toBe(0);
  reader.trim(100_000, 2 ** 21, 1);
  expect([kept() > 60_000, kept() <= 100_000]).toEqual([true, true]);
});
